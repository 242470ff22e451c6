package sqlstore

import (
	"context"
	"slices"
	"sync"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/database"
)

// sharedLookup lets concurrent calls for the same user, or token, share one query. Every API
// call makes such a call, so a crowd of them would otherwise take all the connections.
//
// Nothing is cached: a query begins after the calls that share it, so a change is in force at once.
type sharedLookup struct {
	batcher *database.Batcher[string, map[string]*lookupResult]
}

type lookupResult struct {
	user identity.User
	err  error
}

func newSharedLookup(query func(ctx context.Context, key string) (identity.User, error)) sharedLookup {
	return sharedLookup{database.NewBatcher(func(ctx context.Context, keys []string) (map[string]*lookupResult, error) {
		results := map[string]*lookupResult{}
		var queries sync.WaitGroup
		for _, key := range keys {
			if results[key] == nil {
				result := &lookupResult{}
				results[key] = result
				queries.Go(func() { result.user, result.err = query(ctx, key) })
			}
		}
		queries.Wait()
		return results, nil
	})}
}

func (l sharedLookup) find(ctx context.Context, key string) (identity.User, error) {
	results, err := l.batcher.Do(ctx, key)
	if err != nil {
		return identity.User{}, database.AsFault(err)
	}
	user := results[key].user
	user.Bindings = slices.Clone(user.Bindings)
	return user, results[key].err
}
