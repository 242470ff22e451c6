package httpapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func FuzzFireflyBody(f *testing.F) {
	for _, seed := range []string{`{"id": "a#b", "n": 1.50, "on": true, "none": null}`, "{\"a\": \"tab\t\\\\\"\n}", `{"a": [1]}`, `{"a": "\ud800\"`, "null"} {
		f.Add(seed)
	}
	read := func(body string) (map[string]string, error) {
		return readFlatObject(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	}
	f.Fuzz(func(t *testing.T, body string) {
		if json.Valid([]byte(body)) && string(escapeControls([]byte(body))) != body {
			t.Fatal("JSON was altered")
		}
		fields, err := read(body)
		if err != nil {
			if status := problemOf(err).Status; status/100 != 4 {
				t.Fatalf("refused with %d: %v", status, err)
			}
			return
		}
		encoded, _ := json.Marshal(fields)
		if again, err := read(string(encoded)); len(encoded) <= defaultMaxBody && !maps.Equal(again, fields) {
			t.Fatalf("read as %q, and that as %q, %v", fields, again, err)
		}
	})
}

func FuzzIDAndQuery(f *testing.F) {
	for _, seed := range []string{
		"limit=1000&after=x", "label=a=b&label=c=&paused=true", "at=2030-01-31T02:00:00+08:00",
		"since=9999-12-31T23:00:00-08:00", "a%23b", "reason=%FF",
	} {
		f.Add(seed)
	}
	routes := new(server).routes()
	f.Fuzz(func(t *testing.T, raw string) {
		if id, err := readID(raw); !utf8.ValidString(id) || err != nil && !fault.Is(err, fault.Invalid) {
			t.Fatalf("the id is %q, %v", id, err)
		}
		for _, r := range routes {
			query, err := readQuery(raw, r.params)
			if err != nil {
				if !fault.Is(err, fault.Invalid) {
					t.Fatalf("%s refused it with %v", r.id, err)
				}
				continue
			}
			in := request{query: query}
			if limit := in.paging().Limit; limit < 0 || limit > control.MaxPageSize || len(in.labels()) != len(query["label"]) {
				t.Fatalf("%s has the limit %d and the labels %q", r.id, limit, in.labels())
			}
			for _, param := range r.params {
				// A filter that was lost would select everything.
				if at := in.time(param.Name); param.Schema.Format == dateTime && at.IsZero() != (query.Get(param.Name) == "") {
					t.Fatalf("%s has %s as %s", r.id, param.Name, at)
				}
			}
		}
	})
}
