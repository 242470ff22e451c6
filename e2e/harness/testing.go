package harness

import (
	"context"
	"errors"
	"testing"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// OnBothStores runs a test on each store, beside the other tests.
func OnBothStores(t *testing.T, run func(*testing.T, database.Config)) {
	t.Parallel()
	testserver.Databases(t, func(t *testing.T, store database.Config) {
		t.Parallel()
		run(t, store)
	})
}

// Await calls check until it returns nil.
func Await(t testing.TB, check func() error) {
	t.Helper()
	testserver.Eventually(t, Patience, check)
}

// AwaitThat waits until a condition, which what describes, holds.
func AwaitThat(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Await(t, func() error {
		if !holds() {
			return errors.New("still waiting until " + what)
		}
		return nil
	})
}

// Must takes the results of a call, and gives a function that returns the value or fails the test.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// All returns every item of a list.
func All[T any](ctx context.Context, list client.List[T]) (items []T, err error) {
	for item, err := range list.All(ctx) {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
