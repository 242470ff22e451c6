package sqlstore

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func onEachStore(t *testing.T, run func(*testing.T, *Store)) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		store, err := Open(t.Context(), cfg)
		check(t, err)
		defer store.Close()
		run(t, store)
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func change(t *testing.T, s *Store, c alerts.ConfigChange) error {
	c.Audit.Action = "test"
	return s.ChangeConfig(t.Context(), func(alerts.Config, time.Time) (alerts.ConfigChange, error) { return c, nil })
}

func pollState(t *testing.T, s *Store) alerts.PollState {
	t.Helper()
	found, _, err := s.PollState(t.Context())
	check(t, err)
	return found
}

func trackedTroubles(t *testing.T, s *Store) map[string]alerts.TrackedTrouble {
	t.Helper()
	found, err := s.TrackedTroubles(t.Context())
	check(t, err)
	return found
}

func notice(channel, id string) api.Notice {
	return api.Notice{ID: id, Channel: channel, Type: api.NoticeAlert, At: time.Now()}
}

func queue(t *testing.T, s *Store, notices ...api.Notice) {
	t.Helper()
	check(t, s.CommitPoll(t.Context(), alerts.PollResult{State: pollState(t, s), Notices: notices}))
}

func claim(t *testing.T, s *Store, lease time.Duration, want ...string) []alerts.Claim {
	t.Helper()
	claims, err := s.ClaimDeliveries(t.Context(), lease, 2*time.Hour)
	check(t, err)
	var got []string
	for _, c := range claims {
		got = append(got, c.Notice.ID)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("claimed %v, want %v", got, want)
	}
	return claims
}

func list(t *testing.T, s *Store, filter alerts.DeliveryFilter) (all []api.Delivery) {
	t.Helper()
	for paging := (control.Paging{Limit: 7}); ; {
		page, err := s.Deliveries(t.Context(), filter, paging)
		check(t, err)
		all, paging.After = append(all, page.Items...), page.Next
		if page.Next == "" {
			return all
		}
	}
}

func TestOfPollsAtTheSameRevisionOnlyOneCounts(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		before := pollState(t, s)
		var nodes sync.WaitGroup
		for i := range 8 {
			nodes.Go(func() {
				id := fmt.Sprint(i)
				result := alerts.PollResult{State: before, Save: map[string]alerts.TrackedTrouble{id: {}}, Notices: []api.Notice{notice("ops", id)}}
				if err := s.CommitPoll(t.Context(), result); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		deliveries := list(t, s, alerts.DeliveryFilter{})
		if len(deliveries) != 1 {
			t.Fatalf("got %+v", deliveries)
		}
		equal(t, trackedTroubles(t, s), map[string]alerts.TrackedTrouble{deliveries[0].ID: {}})
	})
}

func TestAPollThatBeganBeforeAChangeOfConfigWritesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		before := pollState(t, s)
		check(t, change(t, s, alerts.ConfigChange{Delete: "ops"}))
		check(t, s.CommitPoll(t.Context(), alerts.PollResult{State: before, Notices: []api.Notice{notice("ops", "1")}}))
		claim(t, s, time.Hour)
	})
}

func TestThousandsOfTrackedTroublesAreSavedReplacedAndForgotten(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		const odd = `failed 账单#a"b'c\d:<e>`
		saved := map[string]alerts.TrackedTrouble{odd: {}}
		var others []string
		for i := range 3000 {
			others = append(others, fmt.Sprint("failed job", i))
			saved[others[i]] = alerts.TrackedTrouble{Relapses: i}
		}
		check(t, s.CommitPoll(t.Context(), alerts.PollResult{State: pollState(t, s), Save: saved}))
		equal(t, trackedTroubles(t, s), saved)
		kept := map[string]alerts.TrackedTrouble{odd: {Trouble: api.Trouble{Detail: odd}, Notified: []string{"ops"}, OpenedAt: time.Unix(5, 0).UTC()}}
		check(t, s.CommitPoll(t.Context(), alerts.PollResult{State: pollState(t, s), Save: kept, Forget: others}))
		equal(t, trackedTroubles(t, s), kept)
	})
}

func TestOnlyOneNodeWinsADelivery(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		for i := range 10 {
			queue(t, s, notice(fmt.Sprint(i), fmt.Sprint("first", i)), notice(fmt.Sprint(i), fmt.Sprint("second", i)))
		}
		var nodes sync.WaitGroup
		won := make(chan int, 8)
		for range cap(won) {
			nodes.Go(func() {
				claims, err := s.ClaimDeliveries(t.Context(), time.Hour, 2*time.Hour)
				if err != nil {
					t.Error(err)
				}
				won <- len(claims)
			})
		}
		nodes.Wait()
		total := 0
		for range cap(won) {
			total += <-won
		}
		equal(t, total, 10)
		for _, d := range list(t, s, alerts.DeliveryFilter{}) {
			equal(t, d.Tries == 1, d.ID == "first"+d.Channel)
		}
	})
}

func TestALapsedClaimIsTakenOverAndCanThenOnlyReportSuccess(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		queue(t, s, notice("ops", "1"), notice("ops", "2"))
		lapsed := claim(t, s, -time.Second, "1")[0]
		current := claim(t, s, time.Hour, "1")[0]
		equal(t, current.Try, 2)
		for _, state := range []api.DeliveryState{api.DeliveryPending, api.DeliveryFailed} {
			check(t, s.FinishTry(t.Context(), lapsed, alerts.TryResult{State: state}))
			claim(t, s, time.Hour)
		}
		check(t, s.FinishTry(t.Context(), lapsed, alerts.TryResult{State: api.DeliverySent}))
		check(t, s.FinishTry(t.Context(), current, alerts.TryResult{State: api.DeliveryPending}))
		claim(t, s, time.Hour, "2")
	})
}

func TestAClaimOrAWaitThatAClockAheadHasSetIsOver(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		const year = 365 * 24 * time.Hour
		queue(t, s, notice("ops", "1"))
		claim(t, s, year, "1")
		check(t, s.FinishTry(t.Context(), claim(t, s, time.Hour, "1")[0], alerts.TryResult{State: api.DeliveryPending, RetryIn: year}))
		claim(t, s, time.Hour, "1")
	})
}

func TestARetryWaitsUnlessItsChannelIsSavedAgain(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		queue(t, s, notice("ops", "1"), notice("ops", "2"))
		check(t, s.FinishTry(t.Context(), claim(t, s, time.Hour, "1")[0], alerts.TryResult{State: api.DeliveryPending, RetryIn: time.Hour}))
		check(t, change(t, s, alerts.ConfigChange{Save: &alerts.Channel{Channel: api.Channel{Name: "other"}}}))
		claim(t, s, time.Hour)
		check(t, change(t, s, alerts.ConfigChange{Save: &alerts.Channel{Channel: api.Channel{Name: "ops"}}}))
		claim(t, s, time.Hour, "1")
	})
}

func TestDeletingTheLastChannelLeavesNothingWaiting(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		check(t, change(t, s, alerts.ConfigChange{Save: &alerts.Channel{Channel: api.Channel{Name: "ops"}}}))
		check(t, s.CommitPoll(t.Context(), alerts.PollResult{
			State: pollState(t, s), Save: map[string]alerts.TrackedTrouble{"a": {}}, Notices: []api.Notice{notice("ops", "1")},
		}))
		check(t, change(t, s, alerts.ConfigChange{Delete: "ops"}))
		claim(t, s, time.Hour)
		equal(t, list(t, s, alerts.DeliveryFilter{State: api.DeliveryFailed})[0].LastError, "the channel was deleted")
		equal(t, len(trackedTroubles(t, s)), 0)
	})
}

func TestAChangeThatCannotBeAuditedIsNotMade(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		_, err := s.db.Write.ExecContext(t.Context(), `ALTER TABLE audit RENAME TO audit_away`)
		check(t, err)
		if err := change(t, s, alerts.ConfigChange{Allow: "chat.test"}); err == nil || !strings.Contains(err.Error(), "audit") {
			t.Fatalf("got %v", err)
		}
		config, err := s.Config(t.Context())
		check(t, err)
		equal(t, len(config.Hosts), 0)
	})
}

func TestAFullChannelDropsItsOldestUntriedNotices(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		queue(t, s, notice("ops", "tried"))
		claim(t, s, time.Hour, "tried")
		notices := []api.Notice{notice("other", "other")}
		for i := range maxWaiting + 2 {
			notices = append(notices, notice("ops", fmt.Sprint(i)))
		}
		queue(t, s, notices...)
		var dropped []string
		for _, d := range list(t, s, alerts.DeliveryFilter{State: api.DeliveryFailed}) {
			dropped = append(dropped, d.ID)
		}
		equal(t, dropped, []string{"1", "0"})
		equal(t, len(list(t, s, alerts.DeliveryFilter{Channel: "ops", State: api.DeliveryPending})), 1+maxWaiting)
	})
}

func TestOldHistoryIsRemovedButNothingPending(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *Store) {
		queue(t, s, notice("ops", "oldest"))
		_, err := s.db.Write.ExecContext(t.Context(), `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO alert_deliveries (id, channel, type, summary, state, created_at) SELECT CAST(i AS text), 'ops', 'alert', '', 'sent', 1 FROM n`, maxHistory+5)
		check(t, err)
		count := func() (rows int) {
			check(t, s.db.Read.QueryRowContext(t.Context(), `SELECT count(*) FROM alert_deliveries`).Scan(&rows))
			return rows
		}
		queue(t, s, notice("ops", "newest"))
		equal(t, count(), 1+maxHistory)
		_, err = s.RecordDelivery(t.Context(), notice("ops", "test"), alerts.TryResult{State: api.DeliverySent})
		check(t, err)
		equal(t, count(), 1+maxHistory)
		claim(t, s, time.Hour, "oldest")
	})
}
