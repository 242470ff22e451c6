package admin_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestFirstStartShowsItsSecretsOnceAndLaterStartsKeepThem(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		shown := make(chan admin.Generated, 2)
		cfg := admin.Config{Database: db, OnFirstStart: func(generated admin.Generated) { shown <- generated }}
		first := start(t, cfg)
		check(t, (&client.Client{URL: first.url}).Alive(t.Context()))
		equal(t, len(shown), 1)
		generated := <-shown
		token := first.login(t, "admin", generated.AdminPassword).Token
		first.stop()

		cfg.AdminPassword, cfg.IntegrationKey = password, integrationKey
		second := start(t, cfg)
		c := &client.Client{URL: second.url, Token: token}
		_, err := c.Executors().Page(t.Context(), 0, "")
		check(t, err)
		_, err = c.Login(t.Context(), "admin", password)
		wantProblem(t, err, http.StatusUnauthorized, "wrong")
		keys, err := control.ListKeys.Call(t.Context(), second.calls, struct{}{})
		check(t, err)
		equal(t, keys.Keys, []control.Key{{Name: "default", Hash: control.HashKey(generated.IntegrationKey)}})
		if time.Since(keys.Now).Abs() > time.Minute {
			t.Errorf("the database's clock reads %v", keys.Now)
		}
		equal(t, len(shown), 0)
	})
}

func TestASecretThatWasGivenIsNotShown(t *testing.T) {
	shown := make(chan admin.Generated, 1)
	n := start(t, admin.Config{
		Database: database.Config{DataDir: t.TempDir()}, AdminPassword: password,
		OnFirstStart: func(generated admin.Generated) { shown <- generated },
	})
	n.login(t, "admin", password)
	if generated := <-shown; generated.AdminPassword != "" || len(generated.IntegrationKey) < 26 {
		t.Errorf("shown: %+v", generated)
	}
}

func TestNodesThatStartTogetherShareOneSetOfSecrets(t *testing.T) {
	nodes := make([]*node, 4)
	shown := make(chan admin.Generated, len(nodes))
	cfg := admin.Config{Database: database.Config{URL: testserver.PostgresURL(t)}, OnFirstStart: func(generated admin.Generated) { shown <- generated }}
	for i := range nodes {
		nodes[i] = start(t, cfg)
	}
	token := nodes[0].login(t, "admin", (<-shown).AdminPassword).Token
	for _, n := range nodes {
		_, err := (&client.Client{URL: n.url, Token: token}).Executors().Page(t.Context(), 0, "")
		check(t, err)
	}
	equal(t, len(shown), 0)
}

func TestAFailedStartClosesBothListeners(t *testing.T) {
	listener, calls := rpc.NewPipe(), rpc.NewPipe()
	db := database.Config{URL: "postgres://nobody@" + testserver.FreeAddr(t) + "/none"}
	if admin.Run(t.Context(), admin.Config{Database: db, API: listener, Calls: calls, Log: slog.New(slog.DiscardHandler)}) == nil {
		t.Error("Run returned nil without a database")
	}
	for _, pipe := range []*rpc.Pipe{listener, calls} {
		if _, err := pipe.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("Accept: %v", err)
		}
	}
}

func TestReadinessNamesEachCheckThatFails(t *testing.T) {
	checks := health.New()
	checks.Set("gateway", func(context.Context) error { return errors.New("standing by") })
	checks.Set("bus", func(context.Context) error { return nil })
	n := start(t, admin.Config{Database: database.Config{DataDir: t.TempDir()}, Health: checks})
	n.scheduler.refuse(fault.New(fault.Unavailable, "test", "no lease"))
	c := &client.Client{URL: n.url}
	check(t, c.Alive(t.Context()))
	problem := wantProblem(t, c.Ready(t.Context()), http.StatusServiceUnavailable, "gateway: standing by")
	equal(t, problem.Errors, []api.FieldError{{Path: "gateway", Cause: "standing by"}, {Path: "scheduler", Cause: "no lease", Coded: api.Coded{Code: "test"}}})
	equal(t, problem.Code, "node-not-ready")
}

func TestADatabaseOutageIsNotTakenForABadLoginAndPasses(t *testing.T) {
	postgres := testserver.StartPostgres(t)
	n := startReady(t, database.Config{URL: postgres.NewDatabase(t)})
	check(t, n.admin.Ready(t.Context()))

	postgres.Stop(t)
	equal(t, wantProblem(t, n.admin.Ready(t.Context()), http.StatusServiceUnavailable, "").Detail, "database: the database does not answer")
	_, err := n.admin.Job(t.Context(), "any")
	equal(t, wantProblem(t, err, http.StatusServiceUnavailable, "").Detail, "the database does not answer")
	_, err = n.admin.Login(t.Context(), "admin", password)
	wantProblem(t, err, http.StatusServiceUnavailable, "database")

	postgres.Start(t)
	testserver.Eventually(t, 90*time.Second, func() error { return n.admin.Ready(t.Context()) })
}

func TestAnExecutorDeclaresOnlyItsOwnJobs(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n := startReady(t, db)
		own, foreign := spec.Job{ID: "a", Executor: "billing"}, spec.Job{ID: "b", Executor: "orders"}
		hash := control.HashKey(integrationKey)

		for _, refused := range []struct {
			declaration control.Declaration
			kind        fault.Kind
			cause       string
		}{
			{control.Declaration{KeyHash: control.HashKey("other"), Executor: "billing", Jobs: []spec.Job{own}}, fault.Unauthenticated, "key"},
			{control.Declaration{Executor: "billing", Jobs: []spec.Job{own}}, fault.Unauthenticated, "key"},
			{control.Declaration{KeyHash: hash, Executor: "billing", Jobs: []spec.Job{own, foreign}}, fault.Invalid, "jobs[1].executor"},
			{control.Declaration{KeyHash: hash, Jobs: []spec.Job{{ID: "a"}}}, fault.Invalid, "executor: is required"},
		} {
			_, err := control.DeclareJobs.Call(t.Context(), n.calls, refused.declaration)
			if !fault.Is(err, refused.kind) || !strings.Contains(err.Error(), refused.cause) {
				t.Errorf("%+v: got %v, want %s", refused.declaration, err, refused.cause)
			}
		}
		equal(t, n.scheduler.changeCount(), 0)

		for _, update := range []bool{false, true} {
			applied, err := control.DeclareJobs.Call(t.Context(), n.calls, control.Declaration{KeyHash: hash, Executor: "billing", Jobs: []spec.Job{own}, Update: update})
			check(t, err)
			equal(t, applied.Jobs[0].ID, "a")
			save := lastCall[control.Save](t, n.scheduler)
			equal(t, time.Until(save.Deadline) > 0 && time.Until(save.Deadline) <= control.ChangeLifetime, true)
			equal(t, save, control.Save{
				Origin: control.Origin{Actor: "key:default", Key: save.Key, Deadline: save.Deadline}, Jobs: []spec.Job{own}, CreateOnly: !update, OnlyExecutor: "billing",
			})
		}
	})
}
