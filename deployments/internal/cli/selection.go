package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
)

// selectionFlags is embedded in each command that takes the jobs that match all of its flags.
type selectionFlags struct {
	Labels   []string `name:"label" short:"l" sep:"none" placeholder:"NAME=VALUE" help:"Select the jobs with this label. Repeatable."`
	Group    *string  `help:"Select the jobs of this group."`
	Executor *string  `help:"Select the jobs of this executor."`
}

// Validate stops an unset shell variable from widening the selection.
func (s selectionFlags) Validate() error {
	if (s.Group != nil && *s.Group == "") || (s.Executor != nil && *s.Executor == "") {
		return errors.New("--group and --executor cannot be empty")
	}
	_, err := parsePairs("--label", s.Labels)
	return err
}

func (s selectionFlags) given() bool { return len(s.Labels) > 0 || s.Group != nil || s.Executor != nil }

func (s selectionFlags) selector() api.Selector {
	labels, _ := parsePairs("--label", s.Labels) // Validate has passed them.
	return api.Selector{Labels: labels, Group: *cmp.Or(s.Group, new("")), Executor: *cmp.Or(s.Executor, new(""))}
}

func (s selectionFlags) filter() client.JobFilter {
	selector := s.selector()
	return client.JobFilter{Labels: selector.Labels, Group: selector.Group, Executor: selector.Executor}
}

func (s selectionFlags) describe() string {
	selector := s.selector()
	return cmp.Or(format.Join(", ", format.Labelled("group", selector.Group), format.Labelled("executor", selector.Executor),
		format.Labelled("label", format.Pairs(selector.Labels, ", label "))), "all groups")
}

// bulkFlags is embedded in each command that acts on one thing, or on a selection of jobs.
type bulkFlags struct {
	selectionFlags
	DryRun bool `help:"With a selection: list what it takes, and change nothing."`
}

// jobOrSelection is bulkFlags for a command whose one thing is a job.
type jobOrSelection struct {
	Job *string `arg:"" optional:"" predictor:"job" help:"The job's id. Without it, the selected jobs."`
	bulkFlags
}

// check demands either an id or a selection. forOne has the flags that need an id, and whether each was given.
func (b bulkFlags) check(what string, id *string, forOne map[string]bool) error {
	switch {
	case (id != nil) == b.given():
		return exit.Invalidf("expected %s, or a selection by --label, --group or --executor%s", what,
			format.If(id != nil, ", but not both"))
	case id != nil && b.DryRun:
		return exit.Invalidf("--dry-run goes with a selection of jobs")
	case id != nil:
		if err := checkPathSegment(what, *id); err != nil {
			return exit.Invalidf("%w", err)
		}
		return nil
	}
	for _, flag := range slices.Sorted(maps.Keys(forOne)) {
		if forOne[flag] {
			return exit.Invalidf("%s goes with %s, not with a selection", flag, what)
		}
	}
	return nil
}

// run carries out a bulk action, which done names in the past tense. It fails unless all of it went through.
func (b bulkFlags) run(
	ctx context.Context, out *output.Printer, done string, act func(context.Context, api.BulkRequest) (api.Bulk, error),
	request api.BulkRequest,
) error {
	request.Selector, request.DryRun = b.selector(), b.DryRun
	out.Status("Working on the jobs of %s...", b.describe())
	bulk, err := act(ctx, request)
	if err != nil {
		return err
	}
	words := map[api.BulkOutcome]string{api.BulkDone: done, api.BulkPlanned: "would be " + done}
	var counts format.Tally
	var rows [][]string
	for _, r := range bulk.Results {
		word := cmp.Or(words[r.Outcome], string(r.Outcome))
		counts.Add(word)
		rows = append(rows, []string{r.Job, r.Execution, word, cmp.Or(r.Error, r.Note)})
	}
	out.Result(bulk, func() {
		header := []string{"JOB", "EXECUTION", "OUTCOME", "DETAIL"}
		out.Table(fmt.Sprintf("Nothing of %s is there to be %s.", b.describe(), done), header, rows)
		if len(rows) > 0 {
			out.Note("%s.", counts)
		}
	})
	if unknown := counts.Count(string(api.BulkUnknown)); unknown > 0 {
		return &exit.Error{Code: exit.Unreachable, Err: fmt.Errorf("%d of %d may or may not have been %s", unknown, len(rows), done)}
	}
	if refused := counts.Count(string(api.BulkRefused)); refused > 0 {
		return &exit.Error{Code: exit.Conflict, Err: fmt.Errorf("%d of %d refused", refused, len(rows))}
	}
	return nil
}
