package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/testserver"
)

const testShards = 3

// installation is the use cases that change things, on a real store. Its shards get a
// new owner for every commit, so whatever holds here also holds through an owner's crash.
type installation struct {
	t     *testing.T
	ctx   context.Context
	store *sqlstore.Store
	clock *engine.Clock
	jobs  command.Jobs
	rules command.Rules
	// ownerless marks the shards whose requests wait.
	ownerless [testShards]atomic.Bool
}

func onEachInstallation(t *testing.T, test func(t *testing.T, in *installation)) {
	t.Helper()
	t.Parallel()
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		t.Parallel()
		store, log := must(sqlstore.Open(t.Context(), cfg, testShards)), slog.New(slog.DiscardHandler)
		in := &installation{t: t, ctx: t.Context(), store: store, clock: must(engine.NewClock(t.Context(), store, log))}
		results, rules := engine.NewResultWatcher(store), engine.NewRulesCache(store, log)
		requester := command.Requester{
			Submitter: store, Results: results, Notify: func(int) {}, Clock: in.clock, Shards: testShards, LastStoreError: &engine.LastStoreError{},
		}
		coordinator := command.Coordinator{Requester: requester, Decisions: store, RulesCache: rules}
		in.rules = command.Rules{Coordinator: coordinator, Calendars: store}
		in.jobs = command.Jobs{
			Coordinator: coordinator, Calendars: store, Query: query.Jobs{Finder: store, RulesCache: rules},
			Executors: func() (none api.Page[api.Executor]) { return },
		}

		var workers sync.WaitGroup
		workers.Go(func() { results.Run(in.ctx) })
		workers.Go(func() { in.rules.AbandonExpired(in.ctx, log) })
		workers.Go(func() {
			for loop.Sleep(in.ctx, 5*time.Millisecond) {
				for number := range testShards {
					in.serve(context.WithoutCancel(in.ctx), number)
				}
			}
		})
		t.Cleanup(func() {
			workers.Wait()
			_ = store.Close()
		})
		test(t, in)
	})
}

// serve loads a shard, answers its requests and forgets it.
func (in *installation) serve(ctx context.Context, number int) {
	requests := must(in.store.Requests(ctx, []int{number}, in.clock.Now(), 100))
	if len(requests) == 0 || in.ownerless[number].Load() {
		return
	}
	lease, _, err := in.store.Acquire(ctx, "node", number)
	owner := shard.Load(must(in.store.Load(ctx, must(lease, err))), rand.Uint64, in.clock.Now())
	rules := &shard.Rules{Calendars: calendar.Set{}}
	for _, doc := range must(in.store.Calendars(ctx)) {
		rules.Calendars[doc.Name] = must(calendar.Compile(doc))
	}
	owner.ApplyRules(rules, in.clock.Now())
	for _, request := range requests {
		owner.ApplyRequest(request, in.clock.Now())
	}
	if err := in.store.Commit(ctx, []shard.Changes{owner.TakeChanges(in.clock.Now(), false)}); err != nil && !errors.Is(err, engine.ErrLate) {
		in.t.Errorf("commit: %v", err)
	}
}

// idOn returns the id of a job of that shard.
func idOn(number int) string {
	for n := 0; ; n++ {
		if id := fmt.Sprint("job-", n); ident.JobShard(id, testShards) == number {
			return id
		}
	}
}

// naming returns the call that gives a name to one job on each of the shards, under that name as its key.
func naming(name string, shards ...int) control.Save {
	call := control.Save{Origin: control.Origin{Key: name}}
	for _, number := range shards {
		call.Jobs = append(call.Jobs, spec.Job{ID: idOn(number), Name: name, Executor: "billing", Handler: "bill"})
	}
	return call
}

// soon is a deadline that leaves owners a second or two.
func (in *installation) soon() time.Time {
	return in.clock.Now().Add(shard.CommitWindow + 1500*time.Millisecond)
}

// state has the name of each shard's job, or "-", and then each calendar.
func (in *installation) state() string {
	var names []string
	for number := range testShards {
		name := "-"
		if found, err := in.jobs.Query.Get(in.ctx, idOn(number)); !fault.Is(err, fault.NotFound) {
			name = must(found, err).Name
		}
		names = append(names, name)
	}
	for _, doc := range must(in.store.Calendars(in.ctx)) {
		names = append(names, doc.Name+":"+doc.Description)
	}
	return strings.Join(names, " ")
}

func (in *installation) expect(want string) {
	in.t.Helper()
	if got := in.state(); got != want {
		in.t.Errorf("the store has %q, want %q", got, want)
	}
}

func (in *installation) await(want string) {
	in.t.Helper()
	testserver.Eventually(in.t, time.Minute, func() error {
		if got := in.state(); got != want {
			return fmt.Errorf("the store has %q, want %q", got, want)
		}
		return nil
	})
}

func errOf[T any](_ T, err error) error { return err }

func wantFault(t *testing.T, err error, kind fault.Kind, words string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s: %s", err, kind, words)
	}
}

// interrupted is a store that calls before and after around each decision. An error of either ends the call, as a crash would.
type interrupted struct {
	command.Decisions
	before, after func() error
}

var errCrash = errors.New("the node has crashed")

func crash() error   { return errCrash }
func proceed() error { return nil }

func (s interrupted) Decide(ctx context.Context, key string, deadline time.Time, decide func(command.Transaction) (command.Decision, error)) (command.Decision, error) {
	if err := s.before(); err != nil {
		return command.Decision{}, err
	}
	decision, err := s.Decisions.Decide(ctx, key, deadline, decide)
	return decision, errors.Join(err, s.after())
}

func (in *installation) interruptedJobs(before, after func() error) command.Jobs {
	jobs := in.jobs
	jobs.Decisions = interrupted{Decisions: in.store, before: before, after: after}
	return jobs
}

func TestAnApplyThatOnePartRefusesChangesNothing(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		must(in.jobs.Save(in.ctx, naming("old", 0, 1, 2)))
		apply := func(key string, spoil func(*control.Save)) (api.Applied, error) {
			call := naming("new", 0, 1)
			call.Key, call.Delete, call.Calendars = key, []string{idOn(2), "unknown"}, []spec.Calendar{{Name: "days", Description: "new"}}
			call.Jobs[0].Schedule = spec.Schedule{Every: "1h", Zone: "UTC", Calendar: "days"}
			spoil(&call)
			return in.jobs.Save(in.ctx, call)
		}
		for words, spoil := range map[string]func(*control.Save){
			"since version 5 was read": func(call *control.Save) { call.Versions = map[string]int64{idOn(1): 5} },
			"since version 6 was read": func(call *control.Save) { call.Versions = map[string]int64{idOn(2): 6} },
			"there is already a job":   func(call *control.Save) { call.Versions = map[string]int64{idOn(0): api.Absent} },
			`"later" has been deleted`: func(call *control.Save) {
				call.Calendars = append(call.Calendars, spec.Calendar{Name: "later", ExpectedVersion: 3})
			},
		} {
			wantFault(t, errOf(apply(words, spoil)), fault.Conflict, words)
			in.expect("old old old")
		}
		for range 2 {
			applied := must(apply("sound", func(*control.Save) {}))
			if got := fmt.Sprint(applied.Jobs[1].Outcome, " ", applied.Calendars[0].Outcome, applied.Deleted); got != "updated created["+idOn(2)+"]" {
				t.Errorf("the answer has %s", got)
			}
			in.expect("new new - days:new")
		}
	})
}

func TestAnApplyThatAShardDoesNotAnswerInTimeChangesNothing(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		in.ownerless[2].Store(true)
		call := naming("lost", 0, 1, 2)
		call.Deadline = in.soon()
		wantFault(t, errOf(in.jobs.Save(in.ctx, call)), fault.Unavailable, "nothing was changed")
		in.ownerless[2].Store(false)
		must(in.jobs.Save(in.ctx, naming("next", 0)))
		in.expect("next - -")
	})
}

func TestAnApplyWhoseNodeCrashesBeforeTheDecisionIsTakenUpByAnotherOrUndone(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		crashing := in.interruptedJobs(crash, proceed)
		call := naming("first", 0, 1, 2)
		if _, err := crashing.Save(in.ctx, call); !errors.Is(err, errCrash) {
			t.Fatal(err)
		}
		in.expect("- - -")
		must(in.jobs.Save(in.ctx, call))
		in.expect("first first first")

		call = naming("lost", 0, 1, 2)
		call.Deadline = in.soon()
		if _, err := crashing.Save(in.ctx, call); !errors.Is(err, errCrash) {
			t.Fatal(err)
		}
		must(in.jobs.Save(in.ctx, naming("next", 1)))
		if in.clock.Now().Before(call.Deadline) {
			t.Error("a reserved job was edited while its change could still be committed")
		}
		wantFault(t, errOf(in.jobs.Save(in.ctx, call)), fault.Unavailable, "nothing was changed")
		in.expect("first next first")
	})
}

func TestAnApplyWhoseNodeCrashesAfterTheDecisionIsFinishedHoweverLate(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		loseOwner := func() error {
			in.ownerless[2].Store(true)
			return nil
		}
		call := naming("new", 0, 1, 2)
		call.Deadline = in.soon()
		if _, err := in.interruptedJobs(loseOwner, crash).Save(in.ctx, call); !errors.Is(err, errCrash) {
			t.Fatal(err)
		}
		in.await("new new -")
		testserver.Eventually(t, time.Minute, func() error {
			if len(must(in.store.ExpiredReservations(in.ctx, in.clock.Now()))) == 0 {
				return errors.New("the deadline has not passed")
			}
			return nil
		})
		in.ownerless[2].Store(false)
		in.await("new new new")
	})
}

func TestAnApplyWhoseCallerLeavesFreesItsJobsAtOnce(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		in.ownerless[2].Store(true)
		ctx, leave := context.WithCancel(in.ctx)
		left := make(chan error)
		go func() { left <- errOf(in.jobs.Save(ctx, naming("left", 0, 1, 2))) }()
		testserver.Eventually(t, time.Minute, func() error {
			if len(must(in.store.ExpiredReservations(in.ctx, in.clock.Now().Add(time.Hour)))) == 0 {
				return errors.New("nothing is reserved")
			}
			return nil
		})
		leave()
		wantFault(t, <-left, fault.Unavailable, "")
		next := naming("next", 0, 1)
		next.Deadline = in.clock.Now().Add(control.ChangeLifetime / 2)
		must(in.jobs.Save(in.ctx, next))
		in.expect("next next -")
	})
}

func TestAppliesThatShareJobsTakeTurnsAndACallOnTwoNodesIsOneChange(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		const callers = 4
		var calls sync.WaitGroup
		for n := range 2 * callers {
			calls.Go(func() {
				if _, err := in.jobs.Save(in.ctx, naming(fmt.Sprint(n%callers), 0, 1, 2)); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		last := must(in.jobs.Query.Get(in.ctx, idOn(0)))
		in.expect(strings.Join([]string{last.Name, last.Name, last.Name}, " "))
		if last.Status.Version != callers {
			t.Errorf("it is at version %d", last.Status.Version)
		}
	})
}

func TestACalendarCannotBeDeletedWhileAJobThatNamesItIsOnItsWay(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		days := spec.Calendar{Name: "days"}
		must(in.rules.SaveCalendar(in.ctx, control.CalendarChange{Origin: control.Origin{Key: "save"}, Calendar: days}))
		call := naming("user", 1)
		call.Jobs[0].Schedule = spec.Schedule{Every: "1h", Zone: "UTC", Calendar: "days"}
		in.ownerless[1].Store(true)
		saved, deleted := make(chan error), make(chan error)
		awaitRequests := func(count int) {
			testserver.Eventually(t, time.Minute, func() error {
				if waiting := len(must(in.store.Requests(in.ctx, []int{1}, in.clock.Now(), 10))); waiting != count {
					return fmt.Errorf("%d requests wait", waiting)
				}
				return nil
			})
		}
		go func() { saved <- errOf(in.jobs.Save(in.ctx, call)) }()
		awaitRequests(1)
		go func() {
			deleted <- errOf(in.rules.DeleteCalendar(in.ctx, control.CalendarChange{Origin: control.Origin{Key: "delete"}, Calendar: days}))
		}()
		awaitRequests(2)
		in.ownerless[1].Store(false)
		must(0, <-saved)
		wantFault(t, <-deleted, fault.Conflict, "uses the calendar")
		in.expect("- user - days:")
	})
}

func TestARepeatedChangeOfTheRulesGetsItsFirstAnswerAndChangesNothing(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		cluster := command.Cluster{Coordinator: in.rules.Coordinator, Notifier: in.store}
		for _, id := range []string{"a", "b"} {
			must(in.store.Renew(in.ctx, balance.Node{ID: id}, time.Hour))
		}
		change := func(key string, on bool) {
			must(in.rules.SetCordon(in.ctx, control.CordonChange{Origin: control.Origin{Key: key + " cordon"}, Executor: "billing", Cordoned: on}))
			must(cluster.Drain(in.ctx, control.Drain{Origin: control.Origin{Key: key + " drain"}, Node: "a", Draining: on}))
			call := control.CalendarChange{Origin: control.Origin{Key: key + " calendar"}, Calendar: spec.Calendar{Name: "days", Description: key}}
			if on {
				must(in.rules.SaveCalendar(in.ctx, call))
			} else {
				must(in.rules.DeleteCalendar(in.ctx, call))
			}
		}
		expect := func(want string) {
			t.Helper()
			draining := false
			for _, each := range must(in.store.Cluster(in.ctx, in.clock.Now())).Nodes {
				draining = draining || each.Draining
			}
			entries := must(in.store.ListAudit(in.ctx, control.AuditQuery{Limit: 100}))
			got := fmt.Sprint(in.state(), ", cordons ", len(must(in.store.Cordons(in.ctx))), ", draining ", draining, ", entries ", len(entries))
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		change("first", true)
		change("second", false)
		change("first", true)
		expect("- - -, cordons 0, draining false, entries 6")
		change("third", true)
		change("second", false)
		expect("- - - days:third, cordons 1, draining true, entries 9")
	})
}

func TestACallThatArrivesAfterItsDeadlineChangesNothing(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		late := func(key string) control.Origin {
			return control.Origin{Key: key, Deadline: in.clock.Now().Add(-time.Second)}
		}
		one, several := naming("one", 0), naming("several", 0, 1)
		one.Origin, several.Origin = late("one"), late("several")
		for _, err := range []error{
			errOf(in.jobs.Save(in.ctx, one)), errOf(in.jobs.Save(in.ctx, several)),
			errOf(in.rules.SaveCalendar(in.ctx, control.CalendarChange{Origin: late("calendar"), Calendar: spec.Calendar{Name: "days"}})),
			errOf(in.rules.SetCordon(in.ctx, control.CordonChange{Origin: late("cordon"), Executor: "billing", Cordoned: true})),
		} {
			wantFault(t, err, fault.Unavailable, "within 20s")
		}
		must(in.jobs.Save(in.ctx, naming("next", 1, 2)))
		in.expect("- next next")
		if cordons := must(in.store.Cordons(in.ctx)); len(cordons) > 0 {
			t.Errorf("cordons: %v", cordons)
		}
	})
}

func TestACalendarIsSavedOnlyOverTheVersionThatWasRead(t *testing.T) {
	onEachInstallation(t, func(t *testing.T, in *installation) {
		save := func(description string, version int64) (spec.Calendar, error) {
			doc := spec.Calendar{Name: "days", Description: description, ExpectedVersion: version}
			return in.rules.SaveCalendar(in.ctx, control.CalendarChange{Origin: control.Origin{Key: fmt.Sprint(rand.Uint64())}, Calendar: doc})
		}
		read := must(save("first", api.Absent)).Version
		wantFault(t, errOf(save("first", api.Absent)), fault.Conflict, "there is already a calendar")
		must(save("second", read))
		wantFault(t, errOf(save("stale", read)), fault.Conflict, "has been edited since")

		must(in.rules.DeleteCalendar(in.ctx, control.CalendarChange{Origin: control.Origin{Key: "delete"}, Calendar: spec.Calendar{Name: "days"}}))
		wantFault(t, errOf(save("stale", read)), fault.Conflict, "has been deleted since")
		must(save("again", 0))
		wantFault(t, errOf(save("stale", read)), fault.Conflict, "has been edited since")
		in.expect("- - - days:again")
	})
}
