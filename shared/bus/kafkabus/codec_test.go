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
	"google.golang.org/protobuf/proto"

	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/recording"
)

// packed returns the messages as one record.
func packed[T any, P proto.Message](t testing.TB, c codec[T, P], messages ...T) []byte {
	t.Helper()
	records, err := c.pack(messages, func(*T) string { return "" })
	if err != nil || len(records) != 1 {
		t.Fatalf("got %d records: %v", len(records), err)
	}
	return records[0].value
}

func roundTrip[T any, P proto.Message](t *testing.T, c codec[T, P], full T) {
	want := []T{full, *new(T)}
	// A later release may add fields, to a message or to the record.
	withField := func(data []byte, number protowire.Number) []byte {
		return protowire.AppendString(protowire.AppendTag(data, number, protowire.BytesType), "new")
	}
	later := c
	later.toProto = func(m *T, pb P) error {
		err := c.toProto(m, pb)
		pb.ProtoReflect().SetUnknown(withField(nil, 1000))
		return err
	}
	value := packed(t, later, want...)
	value = append(withField(slices.Clone(value[:2]), 3), value[2:]...)
	if got, err := c.unpack(nil, value); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v: %v", got, want, err)
	}
	for size := range len(value) {
		if got, _ := c.unpack(nil, value[:size]); len(got) > 0 && !reflect.DeepEqual(got, want[:1]) {
			t.Errorf("the first %d bytes are read as %+v", size, got)
		}
	}

	// The reader of 0.1.0 stops looking for a field at the first higher number.
	encoded, err := c.encode(&full, c.newProto())
	recording.Must(t, err)
	for last := protowire.Number(0); len(encoded) > 0; {
		number, _, size := protowire.ConsumeField(encoded)
		if number < last {
			t.Errorf("%T has field %d after field %d", full, number, last)
		}
		last, encoded = number, encoded[size:]
	}
}

func TestEveryFieldSurvivesAndNoPartOfAMessageIsTakenForIt(t *testing.T) {
	command := recording.Full[message.Command]()
	command.Work.Params["empty"], command.Work.Secrets = "", []string{"a", "", "b,c"}
	roundTrip(t, commandCodec, command)
	roundTrip(t, reportCodec, recording.Full[message.Report]())
	roundTrip(t, rosterCodec, recording.Full[message.Roster]())
}

func TestARecordOfALaterVersionIsToldFromABrokenOne(t *testing.T) {
	body := packed(t, reportCodec, message.Report{Kind: message.Started})[2:]
	for head, later := range map[string]bool{"\x08\x03": true, "\x08\x00": false, "": false, "{}": false} {
		if got, err := reportCodec.unpack(nil, append([]byte(head), body...)); len(got) > 0 || err == nil || errors.Is(err, errLaterVersion) != later {
			t.Errorf("after %q: got %+v, %v", head, got, err)
		}
	}
}

func TestARecordOfALaterVersionIsRefusedAsSuchWhateverFollowsTheVersion(t *testing.T) {
	if _, err := reportCodec.unpack(nil, []byte("\x08\x03\xff")); !errors.Is(err, errLaterVersion) {
		t.Errorf("got %v", err)
	}
}

func TestTextThatIsNotUTF8Survives(t *testing.T) {
	want := []message.Report{{Process: "a\xffb"}}
	if got, err := reportCodec.unpack(nil, packed(t, reportCodec, want...)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFloodOfUnreadableRecordsIsNoFloodInTheLog(t *testing.T) {
	var logged strings.Builder
	flooded := &topic{log: slog.New(slog.NewTextHandler(&logged, nil))}
	for range 100 {
		flooded.logSkipped(record{}, errLaterVersion)
	}
	if strings.Count(logged.String(), "\n") != 1 {
		t.Errorf("logged %s", &logged)
	}
}

// wantRecorded checks a topic's record of each release against the JSON of the messages that went into it.
func wantRecorded[T any, P proto.Message](t *testing.T, topic string, c codec[T, P], messages ...T) {
	type sample struct {
		Record   []byte          `json:"record"`
		Messages json.RawMessage `json:"messages"`
	}
	recording.Each(t, topic+".json", func() []byte {
		return append(recording.JSON(t, sample{packed(t, c, messages...), recording.JSON(t, messages)}), '\n')
	}, func(t *testing.T, recorded []byte) {
		var s sample
		recording.Must(t, json.Unmarshal(recorded, &s))
		got, err := c.unpack(nil, s.Record)
		recording.Must(t, err)
		recording.WantWhole(t, s.Messages, got)
		// But for the version, which is the first two bytes, the same messages still give the same bytes.
		if again := packed(t, c, got...); !bytes.Equal(again[2:], s.Record[2:]) {
			t.Errorf("the record %x is written again as %x", s.Record, again)
		}
		if reports, ok := any(got).([]message.Report); ok && slices.ContainsFunc(reports, unknownKind) {
			t.Errorf("a kind is no longer known in %+v", reports)
		}
	})
}

func TestTheRecordsOfEveryReleaseAreReadWhole(t *testing.T) {
	var commands []message.Command
	for _, kind := range []message.CommandKind{message.Trigger, message.Query, message.Withdraw, message.Cancel, message.ReleaseResult, message.Confirm} {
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
	wantRecorded(t, "commands", commandCodec, commands...)
	wantRecorded(t, "reports", reportCodec, reports...)
	wantRecorded(t, "rosters", rosterCodec, recording.Full[message.Roster]())
}

func FuzzARecordIsRefusedWholeOrSurvivesBeingWrittenAgain(f *testing.F) {
	f.Add(packed(f, commandCodec, recording.Full[message.Command](), message.Command{}))
	f.Add(packed(f, reportCodec, recording.Full[message.Report]()))
	f.Add(packed(f, rosterCodec, recording.Full[message.Roster]()))
	f.Fuzz(func(t *testing.T, value []byte) {
		survives(t, value, commandCodec)
		survives(t, value, reportCodec)
		survives(t, value, rosterCodec)
	})
}

func survives[T any, P proto.Message](t *testing.T, value []byte, c codec[T, P]) {
	got, err := c.unpack(nil, value)
	if err != nil && len(got) > 0 {
		t.Fatalf("got %+v with %v", got, err)
	}
	for _, one := range got {
		want, err := json.Marshal(one)
		if err != nil {
			continue // Its time is past the year 9999.
		}
		again, err := c.unpack(nil, packed(t, c, one))
		if err != nil || !bytes.Equal(recording.JSON(t, again[0]), want) {
			t.Fatalf("%s became %+v, %v", want, again, err)
		}
	}
}
