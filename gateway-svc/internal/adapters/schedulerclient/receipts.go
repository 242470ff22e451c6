package schedulerclient

import (
	"context"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/rpc"
)

// Receipts reaches the receipts through any scheduler node.
type Receipts struct{ Client *rpc.Client }

// Make implements xxl.Receipts.
func (r Receipts) Make(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	return control.MakeReceipt.Call(ctx, r.Client, wanted)
}

// Change implements xxl.Receipts.
func (r Receipts) Change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	return control.ChangeReceipt.Call(ctx, r.Client, change)
}
