package app

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/shard"
)

// calendarShelf is a rule book of unused calendars, and a desk whose one shard answers at once.
type calendarShelf struct {
	RuleBook
	mu        sync.Mutex
	version   int64
	calendars []spec.Calendar
	outcomes  map[string]map[int]shard.Outcome
}

func (s *calendarShelf) RulesVersion(context.Context) (int64, error)            { return s.version, nil }
func (s *calendarShelf) Calendars(context.Context) ([]spec.Calendar, error)     { return s.calendars, nil }
func (s *calendarShelf) Cordons(context.Context) ([]api.Cordon, error)          { return nil, nil }
func (s *calendarShelf) UserOfCalendar(context.Context, string) (string, error) { return "", nil }

func (s *calendarShelf) DeleteCalendar(context.Context, string, api.AuditEntry) error {
	s.version, s.calendars = s.version+1, nil
	return nil
}

func (s *calendarShelf) Restoration(context.Context) (time.Time, bool, error) {
	return time.Time{}, false, nil
}

func (s *calendarShelf) Submit(_ context.Context, requests []shard.Request, _ time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes[requests[0].Key] = map[int]shard.Outcome{0: {Key: requests[0].Key}}
	return nil
}

func (s *calendarShelf) Outcomes(_ context.Context, key string) (map[int]shard.Outcome, error) {
	return s.outcomes[key], nil
}

func (s *calendarShelf) OutcomesByKey(context.Context, []string) (map[string]map[int]shard.Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.outcomes), nil
}

func TestADeletionOfACalendarThatIsRepeatedUnderItsKeySucceeds(t *testing.T) {
	log, doc := slog.New(slog.DiscardHandler), spec.Calendar{Name: "holidays"}
	clock, err := NewClock(t.Context(), &skewedSource{}, log)
	if err != nil {
		t.Fatal(err)
	}
	shelf := &calendarShelf{calendars: []spec.Calendar{doc}, outcomes: map[string]map[int]shard.Outcome{}}
	rules := Rules{Rulings: NewRulings(shelf, log), Requester: Requester{Desk: shelf, Outcomes: watch(t, shelf), Notify: func(int) {}, Clock: clock, Shards: 1, Setback: &Setback{}}}
	remove := func(key string) error {
		_, err := rules.DeleteCalendar(t.Context(), control.CalendarChange{Origin: control.Origin{Key: key}, Calendar: doc})
		return err
	}
	for try := range 2 {
		if err := remove("first"); err != nil {
			t.Errorf("try %d: %v", try, err)
		}
	}
	if err := remove("second"); !fault.Is(err, fault.NotFound) {
		t.Errorf("under another key: %v", err)
	}
}
