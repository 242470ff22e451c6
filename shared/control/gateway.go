package control

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/rpc"
)

// GatewayStatusInterval is how often a gateway repeats its status. It also tells it on a change.
const GatewayStatusInterval = 5 * time.Second

// NoteGatewayStatus is a gateway's call to each scheduler node. It does not go by
// Kafka or Redis, because it matters most while one of them is down.
var NoteGatewayStatus = rpc.Method[GatewayStatus, struct{}]("scheduler/note-gateway-status")

// The calls by which gateways keep the receipts of XXL-JOB's executors. Each may be repeated.
var (
	MakeReceipt = rpc.Method[receipt.Receipt, receipt.Made]("scheduler/make-receipt")
	// ChangeReceipt answers nil if there is no such receipt.
	ChangeReceipt = rpc.Method[receipt.Change, *receipt.Receipt]("scheduler/change-receipt")
)

// GatewayStatus is what only a gateway can know. It is shown to people, decides
// nothing, and replaces the gateway's last.
type GatewayStatus struct {
	Gateway string `json:"gateway"`
	// Directory is nil until the gateway has tried to list its sessions.
	Directory *ProbeResult `json:"directory,omitempty"`
	// Refused is newest first.
	Refused []api.RefusedConnection `json:"refused,omitempty"`
}

// ProbeResult is how the last try of something ended.
type ProbeResult struct {
	// Failure is empty if it worked.
	Failure string `json:"failure,omitempty"`
}
