package command

import (
	"context"

	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
)

// ReceiptStore keeps the receipts of XXL-JOB's executors, for the gateways. Any
// node may change one: they decide nothing until a gateway reports on them.
type ReceiptStore interface {
	// MakeReceipt stores the receipt unless its attempt has one, with the first free queue from its own.
	MakeReceipt(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error)
	// ChangeReceipt stores a change together with its log, and returns the receipt, or nil if there is none.
	ChangeReceipt(ctx context.Context, change receipt.Change) (*receipt.Receipt, error)
}
