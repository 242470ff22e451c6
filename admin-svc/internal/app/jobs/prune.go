package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// PlanPrune returns the selected jobs that are not among those to keep, with the versions that Apply should expect.
func (s Service) PlanPrune(ctx context.Context, caller identity.Caller, request api.PruneRequest) (api.PrunePlan, error) {
	selector := request.Selector
	hasSelector := len(selector.Labels) > 0 || selector.Group != "" || selector.Executor != ""
	if request.All == hasSelector || selector.Jobs != nil {
		return api.PrunePlan{}, fault.New(fault.Invalid, "prune-selection-unclear",
			"give either all, or a selector with labels, a group or an executor")
	}
	kept, keepsSelected := make(map[string]bool, len(request.Keep)), false
	for _, keep := range request.Keep {
		kept[keep.ID] = true
		keepsSelected = keepsSelected || selects(selector, spec.Job{Group: keep.Group, Executor: keep.Executor, Labels: keep.Labels})
	}

	plan := api.PrunePlan{Delete: []api.Deletion{}}
	for stored, err := range s.listSelected(ctx, caller, selector, nil) {
		if err != nil {
			return api.PrunePlan{}, err
		}
		// A scheduler that ignored a filter must not widen what is deleted.
		if selects(selector, stored.Job) && !kept[stored.ID] {
			plan.Delete = append(plan.Delete, api.Deletion{ID: stored.ID, ExpectedVersion: stored.Status.Version})
		}
	}
	// An empty file, the wrong file and the wrong selection all look like this.
	if len(plan.Delete) > 0 && !keepsSelected && !request.AllowEmpty {
		return api.PrunePlan{}, fault.New(fault.Invalid, "prune-would-delete-all",
			"no job to keep is selected, so all %d that are would be deleted; if that is meant, set allowEmpty", len(plan.Delete))
	}
	slices.SortFunc(plan.Delete, func(a, b api.Deletion) int { return cmp.Compare(a.ID, b.ID) })
	return plan, nil
}

func selects(selector api.Selector, doc spec.Job) bool {
	return job.HasLabels(doc.Labels, selector.Labels) &&
		(selector.Group == "" || selector.Group == groupOf(doc)) && (selector.Executor == "" || selector.Executor == doc.Executor)
}
