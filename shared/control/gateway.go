package control

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/rpc"
)

// GatewayStatusInterval is how often a gateway sends its status. It also sends it after a change.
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

// GatewayStatus says whether a gateway reaches its directory, and whom it has refused.
// It is only for display. Each status replaces the previous one of that gateway.
type GatewayStatus struct {
	Gateway string `json:"gateway"`
	// Directory is nil until the gateway has tried to list its sessions.
	Directory *ProbeResult `json:"directory,omitempty"`
	// Refused is newest first.
	Refused []api.RefusedConnection `json:"refused,omitempty"`
}

// ProbeResult is the result of the latest call to a dependency.
type ProbeResult struct {
	// Failure is empty if it worked.
	Failure string `json:"failure,omitempty"`
}
