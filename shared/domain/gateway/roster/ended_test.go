package roster_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/message"
)

func sessionOf(process string) roster.Entry {
	return roster.Entry{Executor: "billing", Instance: message.Instance{ID: process, Process: process, Sessions: []message.Session{{ID: process}}}}
}

func TestAProcessHasClosedOnlyIfItEndedItsLastSessionItself(t *testing.T) {
	later := start.Add(time.Second)
	var first, second roster.Ended
	first = first.Add(sessionOf("exited"), true, start)
	first = first.Add(sessionOf("frozen"), false, start)
	first = first.Add(sessionOf("closed, then cut off"), true, start)
	second = second.Add(sessionOf("closed, then cut off"), false, later)
	first = first.Add(sessionOf("cut off, then exited"), false, start)
	second = second.Add(sessionOf("cut off, then exited"), true, later)
	first = first.Add(sessionOf("back"), true, start)
	entries := slices.Concat(first, second, []roster.Entry{sessionOf("back")})

	if got := roster.Closed(entries)["billing"]; !slices.Equal(got, []string{"cut off, then exited", "exited"}) {
		t.Errorf("closed: %q", got)
	}
	if got := roster.Merge(entries)["billing"]; len(got) != 1 || got[0].ID != "back" || len(got[0].Sessions) != 1 {
		t.Errorf("instances: %+v", got)
	}
}

func TestEndedSessionsAreBoundedInNumberAndAge(t *testing.T) {
	var ended roster.Ended
	for n := range 1000 {
		ended = ended.Add(sessionOf(strconv.Itoa(n)), true, start)
	}
	if len(ended) != 256 || ended[255].Instance.Process != "999" {
		t.Errorf("it keeps %d, up to %+v", len(ended), ended[len(ended)-1])
	}
	if kept := len(ended.Prune(start.Add(4 * time.Minute))); kept != 256 {
		t.Errorf("after four minutes it keeps %d", kept)
	}
	if kept := len(ended.Prune(start.Add(6 * time.Minute))); kept != 0 {
		t.Errorf("after six minutes it keeps %d", kept)
	}
}
