package jobs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// ActionDeclare names this use case in the audit log.
const ActionDeclare = "job.declare"

// Declarations saves the jobs that executors declare.
type Declarations struct {
	Keys identity.Keys
	Jobs Service
}

// Declare saves jobs with the rights of an editor in the key's groups. It checks the key
// again, since a gateway's list of keys may be stale.
func (d Declarations) Declare(ctx context.Context, declaration control.Declaration) (_ api.Applied, err error) {
	holder, err := d.Keys.Authenticate(ctx, declaration.KeyHash, audit.Action{
		Name: ActionDeclare, Reason: "as executor " + declaration.Executor,
	})
	if err != nil {
		return api.Applied{}, err
	}
	action := saveAction(ActionDeclare, declaration.Jobs, "")
	defer holder.Caller.AuditRefusal(ctx, &action, &err)
	save, err := d.authorise(ctx, holder, &action, declaration)
	if err != nil {
		return api.Applied{}, err
	}
	return control.Call(ctx, d.Jobs.Scheduler, control.SaveJobs, save)
}

// authorise returns the call that saves what is declared.
func (d Declarations) authorise(
	ctx context.Context, holder identity.KeyHolder, action *audit.Action, declaration control.Declaration,
) (control.Save, error) {
	if err := cmp.Or(checkDeclaration(declaration), holder.RequireExecutor(declaration.Executor)); err != nil {
		return control.Save{}, err
	}
	save, err := d.Jobs.authorise(ctx, holder.Caller, action, declaration.Jobs)
	save.CreateOnly, save.OnlyExecutor = !declaration.Update, declaration.Executor
	return save, err
}

func checkDeclaration(declaration control.Declaration) error {
	var faults fault.Fields
	if declaration.Executor == "" {
		// To the scheduler, no name would mean any executor.
		faults.AddMessage("executor", fault.Required())
	}
	for i, doc := range declaration.Jobs {
		if doc.Executor != declaration.Executor {
			faults.Add(fmt.Sprintf("jobs[%d].executor", i),
				"declaration-of-other-executor", "is %.64q, but %.64q may declare only its own jobs", doc.Executor, declaration.Executor)
		}
		if doc.Script != (spec.Script{}) {
			// Otherwise any holder of a key could register under an agent's name and have it run code.
			faults.Add(fmt.Sprintf("jobs[%d].script", i), "declaration-has-script", "cannot be declared; a user must save it")
		}
	}
	return faults.Err()
}
