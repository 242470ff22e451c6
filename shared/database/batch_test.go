package database_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/database"
)

func TestCallsThatComeDuringABatchShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		release := make(chan struct{})
		batcher := database.NewBatcher(func(_ context.Context, items []int) ([]int, error) {
			sizes = append(sizes, len(items))
			<-release
			return items, nil
		})
		var callers sync.WaitGroup
		for item := range 601 {
			callers.Go(func() {
				if got, err := batcher.Do(t.Context(), item); err != nil || !slices.Contains(got, item) {
					t.Errorf("item %d got the batch %v: %v", item, got, err)
				}
			})
			synctest.Wait()
		}
		close(release)
		callers.Wait()
		if want := []int{1, 500, 100}; !slices.Equal(sizes, want) {
			t.Errorf("the batches had %v items, want %v", sizes, want)
		}
	})
}

func TestABatchThatHangsHoldsUpOnlyItsCallersAndEndsWithTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan time.Time, 1)
		batcher := database.NewBatcher(func(ctx context.Context, items []string) (struct{}, error) {
			if items[0] == "hang" {
				<-ctx.Done()
				ended <- time.Now()
			} else {
				<-time.After(time.Millisecond)
			}
			return struct{}{}, ctx.Err()
		})
		began := time.Now()
		call := func(item string, timeout time.Duration, want error) {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			if _, err := batcher.Do(ctx, item); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", item, err, want)
			}
		}
		go call("first", time.Second, nil)
		synctest.Wait()
		go call("hang", time.Minute, context.DeadlineExceeded)
		go call("hang", time.Hour, context.DeadlineExceeded)
		<-time.After(2 * time.Millisecond)
		call("later", time.Second, nil)

		if lasted := (<-ended).Sub(began); lasted != time.Hour {
			t.Errorf("the batch ended after %s, and not when its last caller left", lasted)
		}
	})
}
