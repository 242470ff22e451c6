// Package calls answers the calls that gateway-svc makes to admin-svc.
package calls

import (
	"context"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
)

// Register gives server each call of admin-svc.
func Register(server *rpc.Server, keys identity.Keys, declarations jobs.Declarations) {
	control.ListKeys.Handle(server, func(ctx context.Context, _ struct{}) (control.Keys, error) {
		return keys.Active(ctx)
	})
	control.DeclareJobs.Handle(server, declarations.Declare)
}
