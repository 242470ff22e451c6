package protocol_test

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/protocol"
)

func TestAFrameIsOneLineOfJSONWithTextValues(t *testing.T) {
	now := time.Date(2026, 1, 1, 10, 0, 0, 5e6, time.FixedZone("", 8*3600))
	var e protocol.Encoder
	e.Begin(protocol.Result).Text("a", "账单 <\"x\">\n").Int("n", -7).Flag("yes", true).Flag("no", false).
		Time("at", now).Ago("ago", now.Add(-time.Second), now).Ago("never", time.Time{}, now).End()
	e.Begin(protocol.Heartbeat).End()

	want := `{"messageId":"1","type":"REPORT_RESULT","payload":{"a":"账单 <\"x\">\n","n":"-7","yes":"true","at":"2026-01-01T02:00:00.005Z","ago":"1000000"}}
{"messageId":"2","type":"HEARTBEAT","payload":{}}
`
	if string(e.Bytes) != want {
		t.Errorf("got\n%swant\n%s", e.Bytes, want)
	}
}

func TestScalarsAreTakenAsWrittenAndNullAsAbsent(t *testing.T) {
	var f protocol.Frame
	err := f.Decode(` { "extra": 1, "messageId": 7, "payload": {"n": 1.50, "b": true, "gone": null, "param.k": "v", "list": "a, b,,c"}, "type": "X" } ` + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if f.Type != "X" || f.ID != "7" || f.Get("n") != "1.50" || !f.Is("b") || len(f.Payload) != 4 ||
		!maps.Equal(maps.Collect(f.Under("param.")), map[string]string{"k": "v"}) || strings.Join(f.List("list"), "|") != "a|b|c" {
		t.Errorf("got %+v", f)
	}
}

func TestAMalformedLineSpoilsOnlyItself(t *testing.T) {
	for _, line := range []string{
		``, `[]`, `{"type":"X"`, `{"type":"X"} x`, `{"payload":{}}`, `{"type":"X","payload":{"a":{}}}`,
		`{"type":"X","payload":{"a":[1]}}`, `{"type":"X","payload":{"a":"\q"}}`, `{"type":"X",}`, `{"type":"X","payload":{"a":tru}}`,
	} {
		r := protocol.NewReader(strings.NewReader(line + "\n" + `{"type":"GOOD"}` + "\n"))
		if _, err := r.Next(); !errors.Is(err, protocol.ErrMalformed) {
			t.Errorf("%s: got %v", line, err)
		}
		if f, err := r.Next(); err != nil || f.Type != "GOOD" {
			t.Errorf("after %s: got %v, %v", line, f, err)
		}
		if _, err := r.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("at the end: got %v", err)
		}
	}
}

func TestAHugeValueIsCutAndTheRestOfItsFrameKept(t *testing.T) {
	longest := strings.Repeat("x", protocol.MaxValue)
	f, err := protocol.NewReader(strings.NewReader(`{"type":"X","payload":{"huge":"` + longest + `y\"y","next":"after"}}` + "\n")).Next()
	if err != nil {
		t.Fatal(err)
	}
	if f.Get("huge") != longest || f.Get("next") != "after" {
		t.Errorf("kept %d bytes, and then %q", len(f.Get("huge")), f.Get("next"))
	}
}

func TestAFrameWithTooManyKeysIsRefused(t *testing.T) {
	withKeys := func(count int) string {
		return `{"type":"X","payload":{` + strings.Repeat(`"":"",`, count-1) + `"":""}}`
	}
	var f protocol.Frame
	if err := f.Decode(withKeys(protocol.MaxFields)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := f.Decode(withKeys(4 * protocol.MaxFields)); !errors.Is(err, protocol.ErrTooLong) || len(f.Payload) > protocol.MaxFields {
		t.Errorf("it read %d keys, and gave %v", len(f.Payload), err)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestALineWithNoEndIsRefused(t *testing.T) {
	if _, err := protocol.NewReader(endless('{')).Next(); !errors.Is(err, protocol.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecodeReadsWhatEncodingJSONDoes(f *testing.F) {
	f.Add(`{"messageId":"1","type":"X","payload":{"a":"\u00e9\n","b":12,"c":null,"d":true,"b":-1e3}}`)
	f.Add(` {"payload": {}, "other": 1, "type": "\ud800"} `)
	f.Fuzz(func(t *testing.T, line string) {
		var frame protocol.Frame
		if err := frame.Decode(line); err != nil {
			if !errors.Is(err, protocol.ErrMalformed) && !errors.Is(err, protocol.ErrTooLong) {
				t.Errorf("%q gave an error of no known kind: %v", line, err)
			}
			return
		}
		// A struct would match keys in any case.
		var members map[string]json.RawMessage
		var kind protocol.Type
		if err := json.Unmarshal([]byte(line), &members); err != nil || json.Unmarshal(members["type"], &kind) != nil || kind != frame.Type {
			t.Fatalf("%q has the type %q; encoding/json reads %q, %v", line, frame.Type, kind, err)
		}
		var payload map[string]json.RawMessage
		_ = json.Unmarshal(members["payload"], &payload) // It may be absent.
		for key, raw := range payload {
			want := string(raw)
			_ = json.Unmarshal(raw, &want) // What is not text stays as it was written.
			if got := frame.Get(key); got != want && string(raw) != "null" {
				t.Errorf("%q has %q = %q; encoding/json reads %q", line, key, got, want)
			}
		}
	})
}

func FuzzTextSurvivesTheWire(f *testing.F) {
	f.Add("param.k", "a\"\\\x00\u2028账\xff")
	f.Fuzz(func(t *testing.T, key, value string) {
		var e protocol.Encoder
		e.Begin(protocol.Trigger).Text(key, value).End()
		var reference struct{ Payload map[string]string }
		var frame protocol.Frame
		if err := errors.Join(json.Unmarshal(e.Bytes, &reference), frame.Decode(string(e.Bytes))); err != nil {
			t.Fatal(err)
		}
		got := maps.Collect(frame.Under(""))
		if !maps.Equal(got, reference.Payload) || utf8.ValidString(key) && utf8.ValidString(value) && got[key] != value {
			t.Errorf("got %q; encoding/json reads %q", got, reference.Payload)
		}
	})
}
