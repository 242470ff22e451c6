package kafkabus

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/recording"
)

// packed returns the messages as one record.
func packed[T any](t testing.TB, fields func(*wire, *T), messages ...T) []byte {
	t.Helper()
	records, err := pack(messages, fields, func(*T) string { return "" })
	if err != nil || len(records) != 1 {
		t.Fatalf("got %d records: %v", len(records), err)
	}
	return records[0].value
}

func roundTrip[T any](t *testing.T, fields func(*wire, *T), full T) {
	want := []T{full, *new(T)}
	// A later release may add fields, to a message or to the record.
	value := packed(t, func(w *wire, m *T) {
		fields(w, m)
		text(w, 1000, new("new"))
	}, want...)
	added := wire{data: slices.Clone(value[:2])}
	text(&added, 3, new("new"))
	value = append(added.data, value[2:]...)

	if got, err := unpack(nil, value, fields); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v: %v", got, want, err)
	}
	for size := range len(value) {
		if got, _ := unpack(nil, value[:size], fields); len(got) > 0 && !reflect.DeepEqual(got, want[:1]) {
			t.Errorf("the first %d bytes are read as %+v", size, got)
		}
	}

	// An older reader stops looking for a field at the first higher number.
	var one wire
	fields(&one, &full)
	for last := protowire.Number(0); len(one.data) > 0; {
		number, _, size := protowire.ConsumeField(one.data)
		if number < last {
			t.Errorf("%T has field %d after field %d", full, number, last)
		}
		last, one.data = number, one.data[size:]
	}
}

func TestEveryFieldSurvivesAndNoPartOfAMessageIsTakenForIt(t *testing.T) {
	command := recording.Full[message.Command]()
	command.Work.Params["empty"], command.Work.Secrets = "", []string{"a", "", "b,c"}
	roundTrip(t, commandFields, command)
	roundTrip(t, reportFields, recording.Full[message.Report]())
	roundTrip(t, rosterFields, recording.Full[message.Roster]())
}

func TestARecordOfALaterVersionIsToldFromABrokenOne(t *testing.T) {
	body := packed(t, reportFields, message.Report{Kind: message.Started})[2:]
	for head, later := range map[string]bool{"\x08\x03": true, "\x08\x00": false, "": false, "{}": false} {
		if got, err := unpack(nil, append([]byte(head), body...), reportFields); len(got) > 0 || err == nil || errors.Is(err, errLaterVersion) != later {
			t.Errorf("after %q: got %+v, %v", head, got, err)
		}
	}
}

func TestAFloodOfUnreadableRecordsIsNoFloodInTheLog(t *testing.T) {
	var logged strings.Builder
	flooded := &topic{log: slog.New(slog.NewTextHandler(&logged, nil))}
	for range 100 {
		flooded.skip(record{}, errLaterVersion)
	}
	if strings.Count(logged.String(), "\n") != 1 {
		t.Errorf("logged %s", &logged)
	}
}

// wantRecorded checks a topic's record of each release against the JSON of the messages that went into it.
func wantRecorded[T any](t *testing.T, topic string, fields func(*wire, *T), messages ...T) {
	type sample struct {
		Record   []byte          `json:"record"`
		Messages json.RawMessage `json:"messages"`
	}
	recording.Each(t, topic+".json", func() []byte {
		return append(recording.JSON(t, sample{packed(t, fields, messages...), recording.JSON(t, messages)}), '\n')
	}, func(t *testing.T, recorded []byte) {
		var s sample
		recording.Must(t, json.Unmarshal(recorded, &s))
		got, err := unpack(nil, s.Record, fields)
		recording.Must(t, err)
		recording.WantWhole(t, s.Messages, got)
		if reports, ok := any(got).([]message.Report); ok && slices.ContainsFunc(reports, unknownKind) {
			t.Errorf("a kind is no longer known in %+v", reports)
		}
	})
}

func TestTheRecordsOfEveryReleaseAreReadWhole(t *testing.T) {
	var commands []message.Command
	for _, kind := range []message.CommandKind{message.Trigger, message.Query, message.Withdraw, message.Cancel, message.Release, message.Confirm} {
		command := recording.Full[message.Command]()
		command.Kind = kind
		if kind != message.Trigger {
			command.Work = nil
		}
		commands = append(commands, command)
	}
	var reports []message.Report
	for _, kind := range []message.ReportKind{
		message.Accepted, message.Started, message.Succeeded, message.Failed, message.Cancelled,
		message.HandedOver, message.Refused, message.Disowned, message.Undelivered, message.Written,
	} {
		report := recording.Full[message.Report]()
		report.Kind = kind
		reports = append(reports, report)
	}
	wantRecorded(t, "commands", commandFields, commands...)
	wantRecorded(t, "reports", reportFields, reports...)
	wantRecorded(t, "rosters", rosterFields, recording.Full[message.Roster]())
}

func FuzzARecordIsRefusedWholeOrSurvivesBeingWrittenAgain(f *testing.F) {
	f.Add(packed(f, commandFields, recording.Full[message.Command](), message.Command{}))
	f.Add(packed(f, reportFields, recording.Full[message.Report]()))
	f.Add(packed(f, rosterFields, recording.Full[message.Roster]()))
	f.Fuzz(func(t *testing.T, value []byte) {
		survives(t, value, commandFields)
		survives(t, value, reportFields)
		survives(t, value, rosterFields)
	})
}

func survives[T any](t *testing.T, value []byte, fields func(*wire, *T)) {
	got, err := unpack(nil, value, fields)
	if err != nil && len(got) > 0 {
		t.Fatalf("got %+v with %v", got, err)
	}
	for _, one := range got {
		want, err := json.Marshal(one)
		if err != nil {
			continue // Its time is past the year 9999.
		}
		again, err := unpack(nil, packed(t, fields, one), fields)
		if err != nil || !bytes.Equal(recording.JSON(t, again[0]), want) {
			t.Fatalf("%s became %+v, %v", want, again, err)
		}
	}
}
