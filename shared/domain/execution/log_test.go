package execution_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/message"
)

func TestLogTakesEachChunkOnceAndInOrder(t *testing.T) {
	var end execution.LogEnd
	var log string
	for _, number := range []int{1, 1, 3, 2, 4} {
		var text string
		end, text, _ = end.Add(message.LogChunk{Number: number, Text: fmt.Sprint(number)})
		log += text
	}
	if log != "134" || end != (execution.LogEnd{Number: 4, Bytes: 3}) {
		t.Errorf("the log is %q and ends at %+v", log, end)
	}
}

func TestLogIsCutOnceAtAWholeCharacter(t *testing.T) {
	for want, test := range map[string]struct {
		end    execution.LogEnd
		number int
	}{
		"账":  {execution.LogEnd{Number: 1, Bytes: protocol.MaxLog - 4}, 2},
		"":   {execution.LogEnd{Number: 1, Bytes: protocol.MaxLog}, 2},
		"账单": {execution.LogEnd{Number: 1}, protocol.MaxLogChunks},
	} {
		end, text, stored := test.end.Add(message.LogChunk{Number: test.number, Text: "账单"})
		_, _, more := end.Add(message.LogChunk{Number: 1 << 40, Text: "x"})
		if text != want+execution.LogCut || !stored || more {
			t.Errorf("%+v stores %q (%v), and more: %v", test, text, stored, more)
		}
	}
}

func TestLastChunksAreAwaitedForAWhile(t *testing.T) {
	end := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	e := execution.Execution{State: execution.Succeeded, EndedAt: end, Items: []execution.Item{{Attempts: []execution.Attempt{{Nonce: 7, LogChunks: 2}}}}}
	some, all := map[uint64]int{7: 1}, map[uint64]int{7: 2}
	if e.LogsComplete(some, end.Add(29*time.Second)) || !e.LogsComplete(some, end.Add(30*time.Second)) || !e.LogsComplete(all, end) {
		t.Error("a missing chunk is not awaited for 30 seconds")
	}
	e.State = execution.Running
	if e.LogsComplete(all, end) {
		t.Error("the log of a running execution is complete")
	}
}
