// Package schedulerclient calls scheduler-svc.
package schedulerclient

import (
	"context"
	"errors"
	"sync"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
)

// Nodes has a client for each scheduler node.
type Nodes []*rpc.Client

// SendStatus is an app.StatusSender. It calls the nodes concurrently, so one that hangs delays no other.
func (nodes Nodes) SendStatus(ctx context.Context, status control.GatewayStatus) error {
	errs := make([]error, len(nodes))
	var calls sync.WaitGroup
	for i, node := range nodes {
		calls.Go(func() { _, errs[i] = control.NoteGatewayStatus.Call(ctx, node, status) })
	}
	calls.Wait()
	return errors.Join(errs...)
}
