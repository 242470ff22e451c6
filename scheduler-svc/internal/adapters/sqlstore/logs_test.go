package sqlstore

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func newChunk(id ident.Execution, nonce uint64, number int, text string) message.LogChunk {
	return message.LogChunk{Attempt: ident.Attempt{Execution: id, Nonce: nonce}, Number: number, Text: text}
}

func (f *fixture) log(chunks ...message.LogChunk) {
	f.t.Helper()
	f.ok(f.AppendLogs(f.ctx, chunks))
}

func TestLogsAreStoredOnceAndReadFromAPosition(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		const highest = 1<<64 - 1
		f.log(newChunk(7, highest, 2, "二"), newChunk(8, highest, 1, "another execution"), newChunk(7, highest, 1, "one"))
		f.log(newChunk(7, highest, 2, "a repeat"), newChunk(7, 5, 1, "another attempt"), newChunk(7, 5, 0, "no number"))
		f.log()
		want := []query.StoredChunk{
			{Position: 1, Nonce: highest, Text: "one"}, {Position: 2, Nonce: highest, Text: "二"}, {Position: 3, Nonce: 5, Text: "another attempt"},
		}
		equal(t, "all", must(f.Logs(f.ctx, 7, 0, 10)), want)
		equal(t, "a page", must(f.Logs(f.ctx, 7, 1, 1)), want[1:2])
		equal(t, "last chunks", must(f.LastChunks(f.ctx, 7)), map[uint64]int{highest: 2, 5: 1})
		equal(t, "of an unknown execution", must(f.Logs(f.ctx, 9, 0, 10)), nil)
	})
}

func TestALogEndsWithOneMarkerAtItsLimit(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.log(newChunk(7, 1, 1, strings.Repeat("x", protocol.MaxLog-4)))
		for range 2 {
			f.log(newChunk(7, 1, 2, "账单"), newChunk(7, 1, 3, "more"), newChunk(7, 2, 3, "another attempt"))
		}
		equal(t, "the end", must(f.Logs(f.ctx, 7, 1, 10)),
			[]query.StoredChunk{{Position: 2, Nonce: 1, Text: "账" + execution.LogCut}, {Position: 3, Nonce: 2, Text: "another attempt"}})
	})
}

func TestAFollowerOfConcurrentAppendersSeesEachChunkOnceInOrder(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		const attempts, chunks = 4, 25
		// Each attempt has two appenders, as after a resend, and they name the executions in opposite orders.
		failures, done := make([]error, 2*attempts), make(chan struct{})
		var appenders sync.WaitGroup
		for n := range failures {
			appenders.Go(func() {
				nonce, first, second := uint64(n/2), ident.Execution(7+n%2), ident.Execution(8-n%2)
				for number := 1; number <= chunks && failures[n] == nil; number++ {
					text := strconv.Itoa(number)
					failures[n] = f.AppendLogs(f.ctx, []message.LogChunk{newChunk(first, nonce, number, text), newChunk(second, nonce, number, text)})
				}
			})
		}
		go func() { appenders.Wait(); close(done) }()

		position, seen := 0, map[uint64]int{}
		for ended := false; !ended; {
			select {
			case <-done:
				ended = true
			default:
			}
			for _, chunk := range must(f.Logs(f.ctx, 7, position, 1000)) {
				position, seen[chunk.Nonce] = position+1, seen[chunk.Nonce]+1
				equal(t, "chunk", chunk, query.StoredChunk{Position: position, Nonce: chunk.Nonce, Text: strconv.Itoa(seen[chunk.Nonce])})
			}
		}
		f.ok(errors.Join(failures...))
		equal(t, "chunks followed", position, attempts*chunks)
		equal(t, "chunks of the other", len(must(f.Logs(f.ctx, 8, 0, 1000))), attempts*chunks)
	})
}

func TestLogsArePrunedWithTheirExecutionInSteps(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		record := newJob(0, 1)
		running, slow, old := newExecution(record, 0, 1, execution.Running), newExecution(record, 0, 2, execution.Failed), newExecution(record, 0, 3, execution.Succeeded)
		slow.EndedAt = at(100)
		unknown := newExecution(record, 0, 4, execution.Running)
		f.write(shard.Changes{Lease: f.acquire("a", 0), Executions: created(running, slow, old)})
		kept := map[ident.Execution]int{running.ID: 2, slow.ID: 2, old.ID: 0, unknown.ID: 0}
		for id := range kept {
			f.log(newChunk(id, 1, 1, "one"), newChunk(id, 1, 2, "two"))
		}
		equal(t, "more after one step", must(f.PruneHistory(f.ctx, at(100), at(200), 1)), true)
		equal(t, "chunks after one step", len(must(f.Logs(f.ctx, old.ID, 0, 10))), 1)
		equal(t, "more after a long step", must(f.PruneHistory(f.ctx, at(100), at(200), 3)), false)
		for id, want := range kept {
			equal(t, "chunks of "+id.String(), len(must(f.Logs(f.ctx, id, 0, 10))), want)
		}
	})
}
