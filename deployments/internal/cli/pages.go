package cli

import (
	"context"
	"errors"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
)

// maxListed bounds a list, which is held in memory to be sorted and aligned.
const maxListed = 2_000_000

// fetchList returns the first limit items of list, or all if limit is zero, and
// says so if it leaves some out.
func fetchList[T any](ctx context.Context, out *output.Printer, list client.List[T], limit int) ([]T, error) {
	if limit < 0 {
		return nil, exit.Invalidf("--limit must be a positive number, or 0 for all")
	}
	items := []T{}
	for after := ""; ; {
		size := client.MaxPageSize
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		page, err := list.Page(ctx, size, after)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		if limit > 0 && len(items) >= limit {
			out.Note("These are the newest %d. For more, raise --limit; 0 is all.", len(items))
			return items, nil
		}
		if err := checkNextPage(len(items), page.Next != after); err != nil {
			return nil, err
		}
		after = page.Next
		out.Status("Read %d so far...", len(items))
	}
}

// checkNextPage says whether a list may go on to its next page.
func checkNextPage(listed int, moved bool) error {
	switch {
	case !moved:
		return errors.New("the server gave the same page twice; check that no proxy drops the query of a request")
	case listed >= maxListed:
		return exit.Invalidf("the list has more than %d items; narrow it, or set a lower --limit", maxListed)
	}
	return nil
}
