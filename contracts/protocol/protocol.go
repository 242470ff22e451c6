// Package protocol is what executors and gateways say to each other over TCP:
// one JSON object on each line, with a flat payload of text values. It is
// Firefly's protocol, with more frames for clients that negotiate them.
// docs/reference/protocol.md has the rules.
package protocol

import "time"

// Version is the only one that Hotaru's own clients speak. Gateways also take 1.
const Version = "2"

// Type says what a frame is. A peer ignores one that it does not know.
type Type string

// The frames that an executor sends.
const (
	Register   Type = "REGISTER_EXECUTOR"
	Unregister Type = "UNREGISTER_EXECUTOR"
	Ack        Type = "ACK_JOB"
	Result     Type = "REPORT_RESULT"
	Disown     Type = "DISOWN_JOB"
	Drain      Type = "DRAIN"
	Declare    Type = "DECLARE_JOBS"
	Log        Type = "LOG"
	// Pong answers a Ping, once every frame before that has been read.
	Pong Type = "PONG"
)

// The frames that a gateway sends.
const (
	Registered Type = "REGISTERED"
	Rejected   Type = "REGISTER_REJECTED"
	Trigger    Type = "TRIGGER_JOB"
	Cancel     Type = "CANCEL_JOB"
	Query      Type = "QUERY_JOB"
	Release    Type = "RELEASE_JOB"
	Drained    Type = "DRAINED"
	Declared   Type = "JOBS_DECLARED"
	// Checkpointed answers an Ack that carries a checkpoint.
	Checkpointed Type = "CHECKPOINTED"
	Logged       Type = "LOGGED"
	// Start lets an attempt that is on hold begin.
	Start Type = "START_JOB"
	Ping  Type = "PING"
)

// Heartbeat goes both ways.
const Heartbeat Type = "HEARTBEAT"

// The capabilities that Firefly defines. Every client must offer the first two.
const (
	CanAck    = "TARGET_ACK"
	CanReport = "RESULT_REPORT"
	CanCancel = "CANCELLATION"
	CanRefuse = "OVERLOAD_ACK"
)

// CanAccount is offered by a client that has an id per process, reports starts,
// answers Query, confirms Cancel, keeps each result until Release, and expects
// heartbeats. They come together because the scheduler's proofs need them all.
const CanAccount = "HOTARU_ACCOUNT"

// CanHold is offered, beside CanAccount, by a client that answers Ping, and that puts an attempt
// on hold if it cannot begin it within MaxWait. It then never begins it without a Start, so Hotaru
// can place it elsewhere even if the process dies.
const CanHold = "HOTARU_HOLD"

// The capabilities that stand alone.
const (
	CanDrain   = "HOTARU_DRAIN"
	CanDeclare = "HOTARU_DECLARE"
	CanLog     = "HOTARU_LOG"
)

// The keys of Register, Registered and Rejected.
const (
	KeyExecutor       = "executorName"
	KeyInstance       = "instanceId"
	KeyProcess        = "processId"
	KeySession        = "sessionId"
	KeyVersion        = "protocolVersion"
	KeyCapabilities   = "capabilities"
	KeyHandlers       = "handlerNames"
	KeyIntegrationKey = "integrationKey"
	KeyAuthToken      = "authToken"
	KeyDraining       = "draining"
	KeyConcurrency    = "concurrency"
	KeyGateway        = "gatewayNodeId"
	KeyReason         = "reason"
	KeyReasonCode     = "reasonCode"
	LabelPrefix       = "label."
)

// KeyCommitToken is an opaque ASCII text that a gateway may put in a Trigger or a Heartbeat. A client keeps the
// greatest that it is sent, by byte order, and gives it in each Register. Hotaru learns from it
// that its database was restored from a backup. It has at most MaxCommitToken bytes.
const (
	KeyCommitToken = "commitToken"
	MaxCommitToken = 128
)

// The keys of the frames about one attempt. Firefly calls an attempt an execution.
const (
	KeyAttempt        = "executionId"
	KeyExecution      = "parentExecutionId"
	KeyIdempotencyKey = "rootExecutionId"
	KeyJob            = "jobId"
	KeyHandler        = "handlerName"
	KeyScheduledAt    = "scheduledFireTime"
	KeyDispatchedAt   = "dispatchTime"
	KeyRetries        = "runAttempt"
	KeyToken          = "fencingToken"
	KeyZone           = "zone"
	KeyZoneOffset     = "zoneOffset"
	ParamPrefix       = "param."
	KeyItem           = "item"
	KeyItems          = "items"
	KeyItemParam      = "itemParam"
	KeyScript         = "script"
	KeyLanguage       = "language"
	KeyJobVersion     = "jobVersion"
	// SecretPrefix starts a flag for each parameter whose value must not be shown.
	SecretPrefix = "secret."
	// KeyTraceParent is the attempt's span, as a W3C traceparent.
	KeyTraceParent = "traceparent"
	// KeyFailover: if the process is cut off, another will be given the item.
	KeyFailover = "failover"
	// KeyPinned: no other instance can take the item over.
	KeyPinned = "pinned"
	// KeyAtOnce: the attempt is to be refused rather than queued.
	KeyAtOnce = "atOnce"

	// KeyWithdraw asks in a Query that an attempt which has not started be refused.
	KeyWithdraw = "withdraw"

	// KeyHold says in an Ack that the attempt is on hold, and how often it has been, from 1. A Start repeats the number.
	KeyHold = "hold"
	// KeyReady says beside KeyHold that the process has a place for the attempt, and asks for a Start.
	KeyReady = "ready"
	// KeyShutdown says in a Result that the process stopped the handler because it is shutting down.
	KeyShutdown = "shutdown"

	KeyCheckpoint = "checkpoint"
	// KeySequence numbers an attempt's checkpoints, from 1.
	KeySequence = "sequence"
	KeyStale    = "stale"
	KeyDone     = "done"
	KeyTotal    = "total"
	// KeyLogChunks says in a Result how many chunks the attempt's log has.
	KeyLogChunks = "logChunks"

	KeyAccepted  = "accepted"
	KeyStatus    = "status"
	KeyError     = "errorMessage"
	KeyPermanent = "permanent"
	// Times go as microseconds before the frame was written, so that no executor's clock matters.
	KeyStartedAgo = "startedAgo"
	KeyEndedAgo   = "endedAgo"
)

// The keys of Declare and Declared.
const (
	JobPrefix     = "job."
	OutcomePrefix = "outcome."
	WarningPrefix = "warning."
	KeyUpdate     = "update"
	// KeyRetry is "true" beside a KeyError that may pass.
	KeyRetry = "retry"
)

// ChunkPrefix starts the keys of Log, each "chunk.<attempt>.<number from 1>". Logged
// answers it, with a KeyError if the chunks must be sent again.
const ChunkPrefix = "chunk."

// KeyLoad says in an executor's Heartbeat how many attempts it runs or queues.
const KeyLoad = "load"

// The values of KeyStatus.
const (
	Succeeded = "SUCCEEDED"
	Failed    = "FAILED"
	Cancelled = "CANCELLED"
	// HandedOver: the process stopped the attempt so that another can resume it.
	HandedOver = "HANDED_OVER"
)

// Overloaded is the KeyReason of an Ack that refuses for want of room.
const Overloaded = "executor_overloaded"

// The values of KeyReasonCode.
const (
	NotServing          = "NODE_DRAINING"
	UnsupportedVersion  = "UNSUPPORTED_PROTOCOL_VERSION"
	MissingCapabilities = "MISSING_CAPABILITIES"
	BadKey              = "AUTHENTICATION_FAILED"
	BadRegistration     = "INVALID_REGISTRATION"
)

const (
	// HeartbeatInterval is how often each side speaks under CanAccount.
	HeartbeatInterval = 2500 * time.Millisecond
	// SilenceLimit is how long each side then waits before it hangs up.
	SilenceLimit = 4 * HeartbeatInterval
	// MaxWait is how long an attempt may wait for a place under CanHold before it is put on hold.
	MaxWait = 200 * time.Millisecond
)

// The limits of a frame. Lengths are in bytes.
const (
	MaxFrame = 1 << 20
	// MaxFields is how many keys a payload may have. The answer to 10,000 declared jobs has up to 20,000.
	MaxFields = 25_000
	// MaxValue is where a Reader cuts a value. Firefly's clients send an error of any length.
	MaxValue = 256 << 10
	// MaxFireflyFrame is the longest that Firefly's clients read.
	MaxFireflyFrame = 64 << 10
	// MaxCheckpoint is the longest checkpoint.
	MaxCheckpoint = 4 << 10
	// MaxLog is how much of one attempt's log is kept, and MaxLogChunks in how many chunks.
	MaxLog       = 1 << 20
	MaxLogChunks = 10_000
)
