package cli

import (
	"context"
	"errors"

	"github.com/hotaru/hotaru/contracts/client"
)

// maxListed bounds a list, which is held in memory to be sorted and aligned.
const maxListed = 2_000_000

// fetch returns the first limit items of list, or all if limit is zero, and
// says so if it leaves some out.
func fetch[T any](ctx context.Context, out *output, list client.List[T], limit int) ([]T, error) {
	if limit < 0 {
		return nil, invalid("--limit must be a positive number, or 0 for all")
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
			out.note("These are the newest %d. For more, raise --limit; 0 is all.", len(items))
			return items, nil
		}
		if err := checkProgress(len(items), page.Next != after); err != nil {
			return nil, err
		}
		after = page.Next
		out.status("Read %d so far...", len(items))
	}
}

// checkProgress says whether a list may go on to its next page.
func checkProgress(listed int, moved bool) error {
	switch {
	case !moved:
		return errors.New("the server gave the same page twice; check that no proxy drops the query of a request")
	case listed >= maxListed:
		return invalid("the list has more than %d items; narrow it, or set a lower --limit", maxListed)
	}
	return nil
}
