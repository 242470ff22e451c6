package alertstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func onEachStore(t *testing.T, run func(*testing.T, Store)) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		schema, err := sqlstore.Open(t.Context(), cfg)
		check(t, err)
		defer schema.Close()
		run(t, Store{DB: schema.DB(), Audit: schema.InsertAudit})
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

func change(t *testing.T, s Store, c alerts.Change) error {
	c.Audit.Action = "test"
	return s.ChangeSetup(t.Context(), func(alerts.Setup, time.Time) (alerts.Change, error) { return c, nil })
}

func watch(t *testing.T, s Store) alerts.Watch {
	t.Helper()
	found, _, err := s.Watch(t.Context())
	check(t, err)
	return found
}

func tracks(t *testing.T, s Store) map[string]alerts.Track {
	t.Helper()
	found, err := s.Tracks(t.Context())
	check(t, err)
	return found
}

func notice(channel, id string) api.Notice {
	return api.Notice{ID: id, Channel: channel, Type: api.NoticeAlert, At: time.Now()}
}

func queue(t *testing.T, s Store, notices ...api.Notice) {
	t.Helper()
	check(t, s.CommitLook(t.Context(), alerts.Look{Watch: watch(t, s), Notices: notices}))
}

func claim(t *testing.T, s Store, lease time.Duration, want ...string) []alerts.Claim {
	t.Helper()
	claims, err := s.Claim(t.Context(), lease, 2*time.Hour)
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

func list(t *testing.T, s Store, filter alerts.DeliveryFilter) (all []api.Delivery) {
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

func TestOfLooksAtTheSameTurnOnlyOneCounts(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		before := watch(t, s)
		var nodes sync.WaitGroup
		for i := range 8 {
			nodes.Go(func() {
				id := fmt.Sprint(i)
				look := alerts.Look{Watch: before, Save: map[string]alerts.Track{id: {}}, Notices: []api.Notice{notice("ops", id)}}
				if err := s.CommitLook(t.Context(), look); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		deliveries := list(t, s, alerts.DeliveryFilter{})
		if len(deliveries) != 1 {
			t.Fatalf("got %+v", deliveries)
		}
		equal(t, tracks(t, s), map[string]alerts.Track{deliveries[0].ID: {}})
	})
}

func TestALookThatBeganBeforeAChangeOfSetupWritesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		before := watch(t, s)
		check(t, change(t, s, alerts.Change{Delete: "ops"}))
		check(t, s.CommitLook(t.Context(), alerts.Look{Watch: before, Notices: []api.Notice{notice("ops", "1")}}))
		claim(t, s, time.Hour)
	})
}

func TestThousandsOfTracksAreSavedReplacedAndForgotten(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		const odd = `failed 账单#a"b'c\d:<e>`
		saved := map[string]alerts.Track{odd: {}}
		var others []string
		for i := range 3000 {
			others = append(others, fmt.Sprint("failed job", i))
			saved[others[i]] = alerts.Track{Relapses: i}
		}
		check(t, s.CommitLook(t.Context(), alerts.Look{Watch: watch(t, s), Save: saved}))
		equal(t, tracks(t, s), saved)
		kept := map[string]alerts.Track{odd: {Trouble: api.Trouble{Detail: odd}, Told: []string{"ops"}, OpenedAt: time.Unix(5, 0).UTC()}}
		check(t, s.CommitLook(t.Context(), alerts.Look{Watch: watch(t, s), Save: kept, Forget: others}))
		equal(t, tracks(t, s), kept)
	})
}

func TestOnlyOneNodeWinsADelivery(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		for i := range 10 {
			queue(t, s, notice(fmt.Sprint(i), fmt.Sprint("first", i)), notice(fmt.Sprint(i), fmt.Sprint("second", i)))
		}
		var nodes sync.WaitGroup
		won := make(chan int, 8)
		for range cap(won) {
			nodes.Go(func() {
				claims, err := s.Claim(t.Context(), time.Hour, 2*time.Hour)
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
	onEachStore(t, func(t *testing.T, s Store) {
		queue(t, s, notice("ops", "1"), notice("ops", "2"))
		lapsed := claim(t, s, -time.Second, "1")[0]
		current := claim(t, s, time.Hour, "1")[0]
		equal(t, current.Try, 2)
		for _, state := range []api.DeliveryState{api.DeliveryPending, api.DeliveryFailed} {
			check(t, s.Settle(t.Context(), lapsed, alerts.Outcome{State: state}))
			claim(t, s, time.Hour)
		}
		check(t, s.Settle(t.Context(), lapsed, alerts.Outcome{State: api.DeliverySent}))
		check(t, s.Settle(t.Context(), current, alerts.Outcome{State: api.DeliveryPending}))
		claim(t, s, time.Hour, "2")
	})
}

func TestAClaimOrAWaitThatAClockAheadHasSetIsOver(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		const year = 365 * 24 * time.Hour
		queue(t, s, notice("ops", "1"))
		claim(t, s, year, "1")
		check(t, s.Settle(t.Context(), claim(t, s, time.Hour, "1")[0], alerts.Outcome{State: api.DeliveryPending, RetryIn: year}))
		claim(t, s, time.Hour, "1")
	})
}

func TestARetryWaitsUnlessItsChannelIsMended(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		queue(t, s, notice("ops", "1"), notice("ops", "2"))
		check(t, s.Settle(t.Context(), claim(t, s, time.Hour, "1")[0], alerts.Outcome{State: api.DeliveryPending, RetryIn: time.Hour}))
		check(t, change(t, s, alerts.Change{Save: &alerts.Channel{Channel: api.Channel{Name: "other"}}}))
		claim(t, s, time.Hour)
		check(t, change(t, s, alerts.Change{Save: &alerts.Channel{Channel: api.Channel{Name: "ops"}}}))
		claim(t, s, time.Hour, "1")
	})
}

func TestDeletingTheLastChannelLeavesNothingWaiting(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		check(t, change(t, s, alerts.Change{Save: &alerts.Channel{Channel: api.Channel{Name: "ops"}}}))
		check(t, s.CommitLook(t.Context(), alerts.Look{Watch: watch(t, s), Save: map[string]alerts.Track{"a": {}}, Notices: []api.Notice{notice("ops", "1")}}))
		check(t, change(t, s, alerts.Change{Delete: "ops"}))
		claim(t, s, time.Hour)
		equal(t, list(t, s, alerts.DeliveryFilter{State: api.DeliveryFailed})[0].LastError, "the channel was deleted")
		equal(t, len(tracks(t, s)), 0)
	})
}

func TestAChangeThatCannotBeAuditedIsNotMade(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		full := errors.New("the disk is full")
		s.Audit = func(context.Context, *sql.Tx, api.AuditEntry) error { return full }
		if err := change(t, s, alerts.Change{Allow: "chat.test"}); !errors.Is(err, full) {
			t.Fatalf("got %v", err)
		}
		setup, err := s.Setup(t.Context())
		check(t, err)
		equal(t, len(setup.Hosts), 0)
	})
}

func TestAFullChannelDropsItsOldestUntriedNotices(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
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
	onEachStore(t, func(t *testing.T, s Store) {
		queue(t, s, notice("ops", "oldest"))
		_, err := s.DB.Write.ExecContext(t.Context(), `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO alert_deliveries (id, channel, type, summary, state, created_at) SELECT CAST(i AS text), 'ops', 'alert', '', 'sent', 1 FROM n`, maxHistory+5)
		check(t, err)
		count := func() (rows int) {
			check(t, s.DB.Read.QueryRowContext(t.Context(), `SELECT count(*) FROM alert_deliveries`).Scan(&rows))
			return rows
		}
		queue(t, s, notice("ops", "newest"))
		equal(t, count(), 1+maxHistory)
		_, err = s.Record(t.Context(), notice("ops", "test"), alerts.Outcome{State: api.DeliverySent})
		check(t, err)
		equal(t, count(), 1+maxHistory)
		claim(t, s, time.Hour, "oldest")
	})
}
