package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Doctor says what is wrong, as far as the caller may know.
type Doctor struct {
	Examiner Examiner
	// Ready returns a fault with a field for each thing that this node lacks.
	Ready func(context.Context) error
	// Alerts returns the findings about alert channels.
	Alerts func(context.Context, Caller, []control.ChannelUse) ([]api.Finding, error)
}

// infrastructureChecks name the database's users and Kafka's topics, so only a reader of all groups gets their findings.
var infrastructureChecks = []string{"vacuum", "kafka"}

// Troubles returns a page of the troubles of the caller's groups, by id.
func (d Doctor) Troubles(ctx context.Context, caller Caller, paging control.Paging) (api.Page[api.Trouble], error) {
	if err := caller.requireReader(ctx, "trouble.read"); err != nil {
		return api.Page[api.Trouble]{}, err
	}
	all, err := d.Examiner.Troubles(ctx, control.TroubleQuery{})
	if err != nil {
		return api.Page[api.Trouble]{}, err
	}
	var shown []api.Trouble
	for _, trouble := range all.Items {
		switch own := caller.readable(trouble.Groups); {
		case caller.May(Read, AllGroups), len(own) > 0 && len(own) == len(trouble.Groups):
			shown = append(shown, trouble)
		case len(own) > 0:
			// Only an executor's trouble spans groups. The rest of it may tell of the others' jobs.
			shown = append(shown, api.Trouble{
				ID: trouble.ID, Kind: trouble.Kind, Executor: trouble.Executor, Groups: own, Since: trouble.Since,
				Detail: fmt.Sprintf("executor %q has no instance", trouble.Executor),
			})
		}
	}
	return PageByName(shown, paging, func(trouble api.Trouble) string { return trouble.ID }), nil
}

// Diagnose returns the findings that name no job, or jobs of the caller's groups.
// A scheduler that does not answer is a finding, not an error; the cluster is then empty.
func (d Doctor) Diagnose(ctx context.Context, caller Caller) (control.Diagnosis, error) {
	if err := caller.requireReader(ctx, "cluster.read"); err != nil {
		return control.Diagnosis{}, err
	}
	findings := []api.Finding{}
	if lacks, ok := errors.AsType[*fault.Error](d.Ready(ctx)); ok {
		for _, field := range lacks.Fields {
			findings = append(findings, api.Finding{
				Check: "readiness", Detail: fmt.Sprintf("the check %q fails on the node that answered: %s", field.Path, field.Cause),
				Advice: "Read that node's log.",
			})
		}
	}
	diagnosis, err := d.Examiner.Diagnose(ctx)
	if fault.Is(err, fault.Unavailable) {
		findings = append(findings, api.Finding{
			Check: "scheduler", Detail: fmt.Sprintf("the scheduler could not be examined: %v", err),
			Advice: "See that a scheduler node runs, and that it reaches its database.",
		})
	} else if err != nil {
		return control.Diagnosis{}, err
	}
	ofAlerts, err := d.Alerts(ctx, caller, diagnosis.Channels)
	// The check of readiness has named a database that is away.
	if err != nil && !fault.Is(err, fault.Unavailable) {
		return control.Diagnosis{}, err
	}
	for _, finding := range slices.Concat(diagnosis.Findings, ofAlerts) {
		switch own := caller.readable(finding.Groups); {
		case slices.Contains(infrastructureChecks, finding.Check) && !caller.May(Read, AllGroups):
		case len(own) == len(finding.Groups):
			findings = append(findings, finding)
		case len(own) > 0:
			findings = append(findings, api.Finding{
				Check: finding.Check, Groups: own, Detail: "the check fails for jobs of these groups, and of others that you may not read",
				Advice: "Ask someone who may read all groups for the details.",
			})
		}
	}
	return control.Diagnosis{Diagnosis: api.Diagnosis{Findings: findings}, Cluster: caller.visible(diagnosis.Cluster)}, nil
}

func (c Caller) readable(groups []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !c.May(Read, group) })
}
