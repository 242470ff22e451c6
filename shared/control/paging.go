package control

import (
	"cmp"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
)

// PageByName returns one page of a list that is short enough to be read whole.
func PageByName[T any](all []T, paging Paging, name func(T) string) api.Page[T] {
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	limit := cmp.Or(paging.Limit, DefaultPageSize)
	page := api.Page[T]{Items: []T{}}
	for _, item := range all {
		if len(page.Items) == limit {
			page.Next = name(page.Items[limit-1])
			break
		}
		if name(item) > paging.After {
			page.Items = append(page.Items, item)
		}
	}
	return page
}
