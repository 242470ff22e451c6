package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/shared/testserver"
)

// Record is one record of the topic of events.
type Record struct {
	Partition int
	Key       string
	Value     []byte
	Event     event.Execution
}

// AwaitEvents reads the whole topic with kcat, a client that shares no code with
// Hotaru's, until it has an event in which the execution has ended.
func AwaitEvents(t testing.TB, brokers []string, namespace, execution string) (records []Record) {
	t.Helper()
	kcat := testserver.Kcat(t)
	Await(t, func() error {
		output, err := exec.CommandContext(t.Context(), kcat, "-C", "-e", "-q", "-b", strings.Join(brokers, ","),
			"-t", namespace+".execution-events", "-f", `%p %k %s\n`).Output()
		if err != nil {
			return err
		}
		records = nil
		for line := range bytes.Lines(output) {
			parts := bytes.SplitN(line, []byte(" "), 3)
			record := Record{Partition: Must(strconv.Atoi(string(parts[0])))(t), Key: string(parts[1]), Value: parts[2]}
			if err := json.Unmarshal(record.Value, &record.Event); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			records = append(records, record)
		}
		if !slices.ContainsFunc(records, func(r Record) bool { return r.Event.Data.ID == execution && r.Event.Data.State.Finished() }) {
			return errors.New("no event ends execution " + execution)
		}
		return nil
	})
	return records
}

// CheckEventsOfAllStarts waits for the end of the execution that started last, and checks the events until then.
func (h *Hotaru) CheckEventsOfAllStarts(brokers []string, namespace string) {
	h.t.Helper()
	starts := h.Starts("")
	CheckEvents(h.t, AwaitEvents(h.t, brokers, namespace, starts[len(starts)-1].Execution))
}

// CheckEvents checks that each job's events are in one partition, that copies are
// equal, and that the first copies come in the order of revisions with no gap.
func CheckEvents(t testing.TB, records []Record) {
	t.Helper()
	partitions, values, revisions := map[string]int{}, map[string][]byte{}, map[string]int{}
	for _, r := range records {
		if partition, known := partitions[r.Key]; r.Key != r.Event.Subject || known && partition != r.Partition {
			t.Fatalf("the key %s is in partition %d, with %s", r.Key, r.Partition, r.Value)
		}
		partitions[r.Key] = r.Partition
		if first, again := values[r.Event.ID]; again {
			if !bytes.Equal(first, r.Value) {
				t.Fatalf("two events share an id:\n%s%s", first, r.Value)
			}
			continue
		}
		values[r.Event.ID] = r.Value
		revisions[r.Event.Data.ID]++
		if revisions[r.Event.Data.ID] != r.Event.Data.Revision {
			t.Fatalf("event %d of its execution is %s", revisions[r.Event.Data.ID], r.Value)
		}
	}
}
