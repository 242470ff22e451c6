package cluster

import (
	"context"
	"errors"
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// ActionReadTrouble names this use case in the audit log.
const ActionReadTrouble = "trouble.read"

// Doctor says what is wrong, as far as the caller may know.
type Doctor struct {
	Scheduler control.SchedulerClient
	// Ready returns a fault with a field for each thing that this node lacks.
	Ready func(context.Context) error
	// Alerts returns the findings about alert channels.
	Alerts func(context.Context, identity.Caller, []control.ChannelUse) ([]api.Finding, error)
}

// infrastructureChecks name the database's users and Kafka's topics, so only a reader of all groups gets their findings.
var infrastructureChecks = []string{"vacuum", "kafka"}

// schedulerCheck is the check that fails if no scheduler answers.
const schedulerCheck = "scheduler"

// SchedulerUnavailable reports whether a diagnosis lacks the scheduler's part. It then does not show that the jobs are well.
func SchedulerUnavailable(diagnosis control.Diagnosis) bool {
	return slices.ContainsFunc(diagnosis.Findings, func(f api.Finding) bool { return f.Check == schedulerCheck })
}

// Troubles returns a page of the troubles of the caller's groups, by id.
func (d Doctor) Troubles(ctx context.Context, caller identity.Caller, paging control.Paging) (api.Page[api.Trouble], error) {
	if err := caller.RequireReader(ctx, ActionReadTrouble); err != nil {
		return api.Page[api.Trouble]{}, err
	}
	all, err := control.Call(ctx, d.Scheduler, control.ListTroubles, control.TroubleQuery{})
	if err != nil {
		return api.Page[api.Trouble]{}, err
	}
	var shown []api.Trouble
	for _, trouble := range all.Items {
		switch own := readableGroups(caller, trouble.Groups); {
		case caller.May(identity.Read, identity.AllGroups), len(own) > 0 && len(own) == len(trouble.Groups):
			shown = append(shown, trouble)
		case len(own) > 0:
			// Only an executor's trouble spans groups. The rest of it may tell of the others' jobs.
			detail := text.New("executor-has-no-instance", "executor %q has no instance", trouble.Executor)
			shown = append(shown, api.Trouble{
				ID: trouble.ID, Kind: trouble.Kind, Executor: trouble.Executor, Groups: own, Since: trouble.Since,
				Detail: detail.Text, Coded: detail.Coded.View(),
			})
		}
	}
	return control.PageByName(shown, paging, func(trouble api.Trouble) string { return trouble.ID }), nil
}

// Diagnose returns the findings that name no job, or jobs of the caller's groups.
// A scheduler that does not answer is a finding, not an error; the cluster is then empty.
func (d Doctor) Diagnose(ctx context.Context, caller identity.Caller) (control.Diagnosis, error) {
	if err := caller.RequireReader(ctx, ActionRead); err != nil {
		return control.Diagnosis{}, err
	}
	findings := []api.Finding{}
	if lacks, ok := errors.AsType[*fault.Error](d.Ready(ctx)); ok {
		for _, field := range lacks.Fields {
			cause := text.Message{Text: field.Cause, Coded: field.Coded}
			findings = append(findings, NewFinding("readiness",
				text.New("readiness-check-fails", "the check %q fails on the node that answered: %s", field.Path, cause),
				text.New("advice-read-node-log", "Read that node's log.")))
		}
	}
	diagnosis, err := control.Call(ctx, d.Scheduler, control.Diagnose, struct{}{})
	if fault.Is(err, fault.Unavailable) {
		findings = append(findings, NewFinding(schedulerCheck,
			text.New("scheduler-not-examined", "the scheduler could not be examined: %v", err),
			text.New("advice-run-scheduler", "See that a scheduler node runs, and that it reaches its database.")))
	} else if err != nil {
		return control.Diagnosis{}, err
	}
	ofAlerts, err := d.Alerts(ctx, caller, diagnosis.Channels)
	// The check of readiness has named a database that is away.
	if err != nil && !fault.Is(err, fault.Unavailable) {
		return control.Diagnosis{}, err
	}
	for _, finding := range slices.Concat(diagnosis.Findings, ofAlerts) {
		switch own := readableGroups(caller, finding.Groups); {
		case slices.Contains(infrastructureChecks, finding.Check) && !caller.May(identity.Read, identity.AllGroups):
		case len(own) == len(finding.Groups):
			findings = append(findings, finding)
		case len(own) > 0:
			findings = append(findings, NewFinding(finding.Check,
				text.New("finding-partly-hidden", "the check fails for jobs of these groups, and of others that you may not read"),
				text.New("advice-ask-reader", "Ask someone who may read all groups for the details."), own...))
		}
	}
	return control.Diagnosis{Diagnosis: api.Diagnosis{Findings: findings}, Cluster: redact(caller, diagnosis.Cluster)}, nil
}

// NewFinding returns a finding of this service. The groups are those whose jobs it names.
func NewFinding(check string, detail, advice text.Message, groups ...string) api.Finding {
	return api.Finding{
		Check: check, Groups: groups,
		Detail: detail.Text, Coded: detail.Coded.View(), Advice: advice.Text, CodedAdvice: advice.Coded.View(),
	}
}

func readableGroups(caller identity.Caller, groups []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !caller.May(identity.Read, group) })
}
