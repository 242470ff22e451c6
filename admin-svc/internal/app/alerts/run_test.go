package alerts_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/notify"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

const waitLimit = time.Minute

func TestMain(m *testing.M) { testserver.Main(m) }

// cluster is the nodes of one database, with a scheduler that lists what the test says.
type cluster struct {
	*testing.T
	database database.Config
	store    *sqlstore.Store
	timing   alerts.Timing
	sender   alerts.Sender
	// troubles is nil while the scheduler is down.
	troubles atomic.Pointer[[]api.Trouble]
	polls    atomic.Int64
}

func onEachStore(t *testing.T, run func(*cluster)) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		c := &cluster{T: t, database: cfg, sender: notify.New(nil), timing: alerts.Timing{
			PollInterval: 20 * time.Millisecond, RelapseWindow: time.Hour, SendTimeout: waitLimit,
			Backoff: time.Millisecond, MaxBackoff: 10 * time.Millisecond, MaxAge: time.Hour,
		}}
		c.store = c.open()
		c.failing()
		c.change(alerts.ConfigChange{Allow: "127.0.0.1"})
		run(c)
	})
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) open() *sqlstore.Store {
	store, err := sqlstore.Open(c.Context(), c.database)
	c.check(err)
	c.Cleanup(func() { store.Close() })
	return store
}

func (c *cluster) startNode() (stop func()) {
	store := c.store
	if c.database.URL != "" { // A SQLite file is opened only once.
		store = c.open()
	}
	service := &alerts.Service{
		Configs: store, Polls: store, Queue: store, History: store, Sender: c.sender, Timing: c.timing, Log: slog.New(slog.NewTextHandler(c.Output(), nil)),
		Troubles: func(context.Context, control.TroubleQuery) (control.Troubles, error) {
			defer c.polls.Add(1)
			if listed := c.troubles.Load(); listed != nil {
				return control.Troubles{Items: *listed}, nil
			}
			return control.Troubles{}, errors.New("the scheduler is down")
		},
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := service.Run(ctx); err != nil {
			c.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	c.Cleanup(stop)
	return stop
}

func (c *cluster) change(change alerts.ConfigChange) {
	c.Helper()
	change.Audit.Action = "test"
	c.check(c.store.ChangeConfig(c.Context(), func(alerts.Config, time.Time) (alerts.ConfigChange, error) { return change, nil }))
}

func (c *cluster) failing(jobs ...string) {
	var troubles []api.Trouble
	for _, job := range jobs {
		troubles = append(troubles, api.Trouble{ID: "failed:" + job, Kind: api.TroubleFailed, Job: job, Detail: "a NUL \x00 and a bad byte \xff"})
	}
	c.troubles.Store(&troubles)
}

// awaitMorePolls gives the nodes ample occasion to do what they should not.
func (c *cluster) awaitMorePolls() {
	c.Helper()
	enough := c.polls.Load() + 10
	testserver.Eventually(c, waitLimit, func() error {
		if c.polls.Load() < enough {
			return errors.New("the nodes do not poll")
		}
		return nil
	})
}

// await returns a channel's deliveries, oldest first, once they are in just these states.
// The oldest counts as pending only after a failed try.
func (c *cluster) await(channel string, states ...api.DeliveryState) (deliveries []api.Delivery) {
	c.Helper()
	testserver.Eventually(c, waitLimit, func() error {
		page, err := c.store.Deliveries(c.Context(), alerts.DeliveryFilter{Channel: channel}, control.Paging{})
		deliveries = page.Items
		slices.Reverse(deliveries)
		if err == nil && !slices.EqualFunc(deliveries, states, func(d api.Delivery, state api.DeliveryState) bool {
			return d.State == state && (state != api.DeliveryPending || d.LastError != "" || d.ID != deliveries[0].ID)
		}) {
			err = fmt.Errorf("got %+v, want %v", deliveries, states)
		}
		return err
	})
	return deliveries
}

type receiver struct {
	mu      sync.Mutex
	notices []api.Notice
}

// addWebhook makes a channel whose receiver answers with what status returns.
func (c *cluster) addWebhook(name string, status func(api.Notice) int) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var notice api.Notice
		if err := json.NewDecoder(request.Body).Decode(&notice); err != nil {
			c.Error(err)
		}
		r.mu.Lock()
		r.notices = append(r.notices, notice)
		r.mu.Unlock()
		w.WriteHeader(status(notice))
	}))
	c.Cleanup(server.Close)
	c.change(alerts.ConfigChange{Save: &alerts.Channel{ID: name, Channel: api.Channel{Name: name, Type: api.ChannelWebhook, URL: server.URL, Secret: "hush"}}})
	return r
}

func accept(api.Notice) int { return http.StatusOK }

func (r *receiver) got() []api.Notice {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.notices)
}

const sent, pending, failed = api.DeliverySent, api.DeliveryPending, api.DeliveryFailed

func TestTwoNodesSendEachNoticeOnce(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		receivers := map[string]*receiver{"a": c.addWebhook("a", accept), "b": c.addWebhook("b", accept)}
		c.startNode()
		c.startNode()
		var states []api.DeliveryState
		var want []string
		step := func(summary string, jobs ...string) {
			c.failing(jobs...)
			states, want = append(states, sent), append(want, summary)
			c.await("a", states...)
		}
		for i := range 10 {
			step("Hotaru alert: 2 troubles (2 failed)", fmt.Sprint("x", i), fmt.Sprint("y", i))
			step("Hotaru recovery: 2 troubles are over (2 failed)")
		}
		c.awaitMorePolls()
		for name, r := range receivers {
			c.await(name, states...)
			if got := r.got(); !slices.EqualFunc(got, want, func(n api.Notice, summary string) bool { return n.Summary == summary }) {
				c.Errorf("%s got %+v", name, got)
			}
		}
	})
}

func TestNeitherARestartNorASchedulersOutageRepeatsOrEndsAnAlert(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		r := c.addWebhook("ops", accept)
		stop := c.startNode()
		c.failing("a")
		c.await("ops", sent)
		stop()
		c.troubles.Store(nil)
		c.startNode()
		c.awaitMorePolls()
		c.failing("a")
		c.awaitMorePolls()
		c.await("ops", sent)
		c.failing()
		c.await("ops", sent, sent)
		if got := r.got(); len(got) != 2 || got[1].Type != api.NoticeRecovery {
			c.Errorf("got %+v", got)
		}
	})
}

func TestAReceiverThatWasDownGetsItsNoticesInOrder(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		var status atomic.Int64
		status.Store(http.StatusServiceUnavailable)
		r := c.addWebhook("ops", func(api.Notice) int { return int(status.Load()) })
		c.startNode()
		c.startNode()
		c.failing("a")
		c.await("ops", pending)
		c.failing()
		if got := c.await("ops", pending, pending)[0]; !strings.Contains(got.LastError, "503") {
			c.Errorf("got %+v", got)
		}
		status.Store(http.StatusOK)
		deliveries := c.await("ops", sent, sent)
		want := append(slices.Repeat([]string{deliveries[0].ID}, deliveries[0].Tries), deliveries[1].ID)
		if got := r.got(); deliveries[0].LastError != "" || !slices.EqualFunc(got, want, func(n api.Notice, id string) bool { return n.ID == id }) {
			c.Errorf("got %+v for %+v", got, deliveries)
		}
	})
}

func TestADeliveryIsGivenUpAtItsAge(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		c.timing.MaxAge = 300 * time.Millisecond
		r := c.addWebhook("ops", func(api.Notice) int { return http.StatusBadGateway })
		c.startNode()
		c.failing("a")
		got := c.await("ops", failed)[0]
		c.awaitMorePolls()
		if got.EndedAt.Sub(got.CreatedAt) < c.timing.MaxAge || !strings.Contains(got.LastError, "502") || len(r.got()) != got.Tries {
			c.Errorf("%d calls for %+v", len(r.got()), got)
		}
	})
}

func TestARejectedNoticeSoonMakesWayForTheNext(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		c.addWebhook("ops", func(notice api.Notice) int {
			if notice.Type == api.NoticeAlert {
				return http.StatusBadRequest
			}
			return http.StatusOK
		})
		c.startNode()
		c.failing("a")
		c.await("ops", failed)
		c.failing()
		if got := c.await("ops", failed, sent)[0]; got.Tries != 2 {
			c.Errorf("got %+v", got)
		}
	})
}

func TestASlowReceiverHoldsUpOnlyItsOwnChannel(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		ctx, answer := context.WithCancel(c.Context())
		defer answer()
		slow := c.addWebhook("a-slow", func(api.Notice) int {
			<-ctx.Done()
			return http.StatusOK
		})
		c.addWebhook("quick", accept)
		c.startNode()
		c.startNode()
		c.failing("a")
		c.await("quick", sent)
		c.failing()
		c.await("quick", sent, sent)
		answer()
		c.await("a-slow", sent, sent)
		if len(slow.got()) != 2 {
			c.Errorf("got %+v", slow.got())
		}
	})
}

func TestAHostThatIsNoLongerAllowedIsNotCalled(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		c.timing.Backoff, c.timing.MaxBackoff = time.Hour, time.Hour
		r := c.addWebhook("ops", accept)
		c.startNode()
		c.change(alerts.ConfigChange{Disallow: "127.0.0.1"})
		c.failing("a")
		if got := c.await("ops", pending)[0]; !strings.Contains(got.LastError, "not among the allowed hosts") || len(r.got()) > 0 {
			c.Errorf("%d calls for %+v", len(r.got()), got)
		}
		c.change(alerts.ConfigChange{Allow: "127.0.0.1"})
		if got := c.await("ops", sent)[0]; got.Tries != 2 {
			c.Errorf("got %+v", got)
		}
	})
}

type partialSender struct{}

func (partialSender) Send(context.Context, api.Channel, api.Notice) error {
	return fmt.Errorf("%w: ann was refused", alerts.ErrPartlySent)
}

func TestANoticeThatSomeRecipientsHaveIsNotRepeated(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		c.sender = partialSender{}
		c.addWebhook("ops", accept)
		c.startNode()
		c.failing("a")
		if got := c.await("ops", sent)[0]; got.Tries != 1 || !strings.Contains(got.LastError, "ann was refused") {
			c.Errorf("got %+v", got)
		}
	})
}

func TestANoticeThatIsRejectedForItsDetailsArrivesWithoutThem(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		c.timing.Backoff, c.timing.MaxBackoff = time.Hour, time.Hour
		r := c.addWebhook("ops", func(notice api.Notice) int {
			if notice.Troubles[0].Detail != "" {
				return http.StatusUnprocessableEntity
			}
			return http.StatusOK
		})
		c.startNode()
		c.failing("a")
		c.await("ops", sent)
		if got := r.got(); len(got) != 2 || got[1].Troubles[0].Job != "a" || got[1].ID != got[0].ID {
			c.Errorf("got %+v", got)
		}
	})
}

func TestANoticeThatIsRejectedForOneOfItsJobsArrivesAsACount(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		r := c.addWebhook("ops", func(notice api.Notice) int {
			if slices.ContainsFunc(notice.Troubles, func(trouble api.Trouble) bool { return trouble.Job == "banned" }) {
				return http.StatusUnprocessableEntity
			}
			return http.StatusOK
		})
		c.startNode()
		c.failing("a", "banned")
		c.await("ops", sent)
		if got := r.got(); len(got) != 3 || got[2].Total != 2 || got[2].Summary != "Hotaru alert: 2 troubles (2 failed)" {
			c.Errorf("got %+v", got)
		}
	})
}

// timedSender notes when it is called, and answers as the test says.
type timedSender struct {
	mu     sync.Mutex
	at     []time.Time
	taken  []string
	answer error
}

func (s *timedSender) Send(_ context.Context, _ api.Channel, notice api.Notice) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.at = append(s.at, time.Now())
	if s.answer == nil {
		s.taken = append(s.taken, notice.Summary)
	}
	return s.answer
}

func (s *timedSender) answerWith(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = err
}

func TestABacklogIsMergedAndPacedAcrossNodes(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		sender := &timedSender{answer: errors.New("it is down")}
		c.sender, c.timing.SendInterval = sender, 100*time.Millisecond
		c.addWebhook("ops", accept)
		c.startNode()
		c.startNode()
		var states []api.DeliveryState
		for _, jobs := range [][]string{{"a"}, {"a", "b"}, {"a"}, {"a", "c"}, {"c"}, {"c", "b"}} {
			c.failing(jobs...)
			states = append(states, pending)
			c.await("ops", states...)
		}
		sender.answerWith(nil)
		c.await("ops", sent, sent, sent, api.DeliveryMerged, api.DeliveryMerged, api.DeliveryMerged)

		sender.mu.Lock()
		defer sender.mu.Unlock()
		want := []string{"Hotaru alert: job a failed", "Hotaru alert: 2 troubles (2 failed)", "Hotaru recovery: job a is no longer failing"}
		if !slices.Equal(sender.taken, want) {
			c.Errorf("got %q", sender.taken)
		}
		for i := 1; i < len(sender.at); i++ {
			if gap := sender.at[i].Sub(sender.at[i-1]); gap < c.timing.SendInterval {
				c.Errorf("try %d came after %s", i, gap)
			}
		}
	})
}

func TestAReceiverThatAsksForAPauseGetsIt(t *testing.T) {
	onEachStore(t, func(c *cluster) {
		c.sender = &timedSender{answer: alerts.Throttled{For: 10 * time.Minute}}
		c.addWebhook("ops", accept)
		c.startNode()
		c.failing("a")
		c.await("ops", pending)
		c.awaitMorePolls()
		if got := c.await("ops", pending)[0]; got.Tries != 1 || got.NextTryAt.Sub(got.CreatedAt) < 10*time.Minute {
			c.Errorf("got %+v", got)
		}
	})
}
