package client

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/api"
)

// MaxPageSize is the most items that one page can hold.
const MaxPageSize = 1000

// List is a selection of items, newest first. Nothing is fetched until it is read.
type List[T any] struct {
	client *Client
	path   string
	// filters are query parameters. An empty value selects all.
	filters url.Values
}

// Page returns up to limit items, or the server's default number if it is zero.
// After is empty for the first page, and otherwise the Next of the one before.
func (l List[T]) Page(ctx context.Context, limit int, after string) (api.Page[T], error) {
	query := url.Values{"limit": {intParam(limit)}, "after": {after}}
	maps.Copy(query, l.filters)
	return call[api.Page[T]](ctx, l.client, request{method: http.MethodGet, path: l.path, query: query})
}

// All yields every item, fetching pages as the loop reaches them. An error is
// the last thing that it yields.
func (l List[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := ""; ; {
			page, err := l.Page(ctx, MaxPageSize, after)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			after = page.Next
			if after == "" {
				return
			}
		}
	}
}
