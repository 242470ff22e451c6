package tcp

import (
	"strings"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// fireflyShard starts the parameters in which Firefly's clients are told of their item.
const fireflyShard = protocol.ParamPrefix + "firefly.shard."

// Send implements app.Link.
func (c *connection) Send(command *message.Command) error {
	return c.queue(func(out *protocol.Encoder) error {
		attempt := command.Attempt.String()
		switch {
		case command.Kind == message.Trigger && command.Work != nil:
			return c.encodeTrigger(out, attempt, command)
		case command.Kind == message.Cancel:
			out.Begin(protocol.Cancel).Text(protocol.KeyAttempt, attempt).Text(protocol.KeyReason, command.Reason).End()
		case (command.Kind == message.Query || command.Kind == message.Withdraw) && c.native:
			out.Begin(protocol.Query).Text(protocol.KeyAttempt, attempt).Flag(protocol.KeyWithdraw, command.Kind == message.Withdraw).End()
		case command.Kind == message.Start && c.native:
			out.Begin(protocol.Start).Text(protocol.KeyAttempt, attempt).Int(protocol.KeyHold, int64(command.Hold)).End()
		case command.Kind == message.ReleaseResult && c.native:
			out.Begin(protocol.Release).Text(protocol.KeyAttempt, attempt).End()
		case command.Kind == message.Confirm && c.native:
			out.Begin(protocol.Checkpointed).Text(protocol.KeyAttempt, attempt).
				Int(protocol.KeySequence, command.Sequence).Flag(protocol.KeyStale, command.Stale).End()
		default:
			return app.UnsupportedCommandError(command.Kind)
		}
		return nil
	})
}

func (c *connection) ping() {
	c.reply(func(out *protocol.Encoder) { out.Begin(protocol.Ping).End() })
}

func (c *connection) encodeTrigger(out *protocol.Encoder, attempt string, command *message.Command) error {
	work, start := command.Work, len(out.Bytes)
	key := work.Key
	if !c.native {
		// Handlers written for Firefly expect one key for all the items of a firing, and add the shard themselves.
		key, _, _ = strings.Cut(key, "/")
	}
	out.Begin(protocol.Trigger).
		Text(protocol.KeyAttempt, attempt).Text(protocol.KeyExecution, command.Attempt.Execution.String()).
		Text(protocol.KeyIdempotencyKey, key).Text(protocol.KeyJob, work.Job).Text(protocol.KeyHandler, work.Handler).
		Time(protocol.KeyScheduledAt, work.ScheduledAt).Int(protocol.KeyRetries, int64(work.Number-1)).Int(protocol.KeyToken, work.Token)
	if c.native {
		if err := encodeNativeWork(out, work); err != nil {
			return err
		}
		c.addCommitToken(out)
		if traced := c.server.Traced; traced > 0 {
			out.Text(protocol.KeyTraceParent, traced.Parent(command.Attempt))
		}
	} else {
		out.Time(protocol.KeyDispatchedAt, command.IssuedAt)
	}
	for name, value := range work.Params {
		out.Text(protocol.ParamPrefix+name, value)
	}
	// Firefly numbers no broadcast, and a handler that found a number would do only a part of its work.
	if share := work.Share; share != nil && !c.native && !share.Pinned {
		out.Int(fireflyShard+"index", int64(share.Item)).Int(fireflyShard+"total", int64(share.Items)).
			Text(fireflyShard+"param", share.Param)
	}
	out.End()
	// A Firefly client would silently drop a longer frame.
	if size := len(out.Bytes) - start; !c.native && size > protocol.MaxFireflyFrame {
		return text.Errorf("trigger-too-long-for-firefly",
			"with its parameters escaped the trigger takes %d bytes, and a Firefly client reads %d",
			size, protocol.MaxFireflyFrame)
	}
	return nil
}

func encodeNativeWork(out *protocol.Encoder, work *message.Work) error {
	out.Text(protocol.KeyZone, work.Zone).Int(protocol.KeyZoneOffset, int64(work.ZoneOffset)).Flag(protocol.KeyFailover, work.Failover)
	for _, name := range work.Secrets {
		out.Flag(protocol.SecretPrefix+name, true)
	}
	if work.Checkpoint != "" {
		out.Text(protocol.KeyCheckpoint, work.Checkpoint)
	}
	if share := work.Share; share != nil {
		out.Int(protocol.KeyItem, int64(share.Item)).Int(protocol.KeyItems, int64(share.Items)).Text(protocol.KeyItemParam, share.Param).
			Flag(protocol.KeyPinned, share.Pinned).Flag(protocol.KeyAtOnce, share.AtOnce)
	}
	if script := work.Script; script != nil {
		out.Text(protocol.KeyLanguage, script.Language).Int(protocol.KeyJobVersion, script.Version)
		start := len(out.Bytes)
		out.Text(protocol.KeyScript, script.Source)
		// No other value can grow so long. The client would cut it, and run what is left.
		if size := len(out.Bytes) - start; size > protocol.MaxValue {
			return text.Errorf("trigger-script-too-long",
				"escaped, its script takes %d bytes, and a client reads %d", size, protocol.MaxValue)
		}
	}
	return nil
}
