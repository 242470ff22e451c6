package sqlstore

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

func newReceipt(nonce uint64) receipt.Receipt {
	return receipt.Receipt{Attempt: ident.Attempt{Execution: 7, Nonce: nonce}, Instance: "a:9999", SentAt: epoch, Queue: 100, Stage: receipt.Sent}
}

func (f *fixture) changeReceipt(nonce uint64, change receipt.Change) *receipt.Receipt {
	change.ID = receipt.IDOf(ident.Attempt{Nonce: nonce})
	return must(f.ChangeReceipt(f.ctx, change))
}

func TestOneOfTheGatewaysThatRaceMakesAReceipt(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		var makers atomic.Int64
		var gateways sync.WaitGroup
		for i := range 8 {
			gateways.Go(func() {
				wanted := newReceipt(1)
				wanted.Maker = strconv.Itoa(i)
				if must(f.MakeReceipt(f.ctx, wanted)).Receipt.Maker == wanted.Maker {
					makers.Add(1)
				}
			})
		}
		gateways.Wait()
		equal(t, "makers", makers.Load(), 1)
	})
}

func TestAQueueIsUsedAgainOnlyAfterAnAttemptThatWasNotKilled(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		queueOf := func(nonce uint64) int32 { return must(f.MakeReceipt(f.ctx, newReceipt(nonce))).Receipt.Queue }
		equal(t, "two at once", []int32{queueOf(1), queueOf(2)}, []int32{100, 101})
		f.changeReceipt(1, receipt.Change{Kill: true})
		f.changeReceipt(1, receipt.Change{Stage: receipt.Ended})
		f.changeReceipt(2, receipt.Change{Stage: receipt.Ended})
		equal(t, "afterwards", queueOf(3), 101)
		queues := map[int32]bool{}
		for nonce := range uint64(2 * receipt.NearQueues) {
			queues[queueOf(10+nonce)] = true
		}
		equal(t, "of a crowd", len(queues), 2*receipt.NearQueues)
	})
}

func TestAReceiptKeepsItsFirstResultAndEachLineOnceUntilItIsPruned(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		must(f.MakeReceipt(f.ctx, newReceipt(1)))
		f.changeReceipt(1, receipt.Change{Stage: receipt.Lost, Log: &receipt.Log{To: 1, Texts: []string{"one"}}})
		f.changeReceipt(1, receipt.Change{Stage: receipt.Ended, Result: message.Succeeded, At: at(1), Log: &receipt.Log{To: 2, Texts: []string{"one two"}}})
		last := f.changeReceipt(1, receipt.Change{Stage: receipt.Ended, Result: message.Failed, Log: &receipt.Log{After: 1, To: 2, Texts: []string{"two"}, Last: true}})
		equal(t, "result", last.Result, message.Succeeded)
		equal(t, "log", must(f.Logs(f.ctx, 7, 0, 10)),
			[]query.StoredChunk{{Position: 1, Nonce: 1, Text: "one"}, {Position: 2, Nonce: 1, Text: "two"}, {Position: 3, Nonce: 1}})
		must(f.PruneHistory(f.ctx, at(10), at(10), 100))
		equal(t, "pruned", f.changeReceipt(1, receipt.Change{}), nil)
	})
}
