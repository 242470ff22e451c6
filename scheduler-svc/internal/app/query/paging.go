package query

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const positionBase = 36

// Position is a place in a list that is sorted by two numbers, highest first.
// The zero value is before the first row.
type Position struct{ Major, Minor int64 }

// Page selects up to Limit rows after a position.
type Page struct {
	After Position
	Limit int
}

// paginate reads one row more than was asked for, to learn whether there is a next page.
func paginate[Row, Item any](
	paging control.Paging, read func(Page) ([]Row, error), view func(Row) (Item, Position),
) (api.Page[Item], error) {
	var faults fault.Fields
	limit := cmp.Or(paging.Limit, control.DefaultPageSize)
	if limit < 1 || limit > control.MaxPageSize {
		faults.Add("limit", "page-limit-out-of-range", "%d is not between 1 and %d", limit, control.MaxPageSize)
	}
	after, ok := parsePosition(paging.After)
	if !ok {
		faults.Add("after", "page-position-unknown", "%.64q is not the next of an earlier page", paging.After)
	}
	if err := faults.Err(); err != nil {
		return api.Page[Item]{}, err
	}

	rows, err := read(Page{After: after, Limit: limit + 1})
	if err != nil {
		return api.Page[Item]{}, fmt.Errorf("read a page: %w", err)
	}
	page := api.Page[Item]{Items: make([]Item, min(len(rows), limit))}
	var last Position
	for i := range page.Items {
		page.Items[i], last = view(rows[i])
	}
	if len(rows) > limit {
		page.Next = strconv.FormatInt(last.Major, positionBase) + "." + strconv.FormatInt(last.Minor, positionBase)
	}
	return page, nil
}

func parsePosition(text string) (Position, bool) {
	if text == "" {
		return Position{}, true
	}
	head, tail, _ := strings.Cut(text, ".")
	major, headErr := strconv.ParseInt(head, positionBase, 64)
	minor, tailErr := strconv.ParseInt(tail, positionBase, 64)
	return Position{Major: major, Minor: minor}, headErr == nil && tailErr == nil
}
