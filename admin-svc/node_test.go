package admin_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	secret         = "cluster secret"
	password       = "correct horse 马"
	integrationKey = "integration key"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// node is a running admin-svc, with a scheduler of its own.
type node struct {
	url, console string
	database     database.Config
	calls        *rpc.Client
	scheduler    *fakeScheduler
	stop         func()
	// admin is set by startReady.
	admin *client.Client
}

// background runs work until the test ends or stop is called.
func background(t *testing.T, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := work(ctx); err != nil {
			t.Errorf("run: %v", err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// start returns at once. Requests queue at the listeners until the node serves.
func start(t *testing.T, cfg admin.Config) *node {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	cfg.Console, err = net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	pipe := rpc.NewPipe()
	n := &node{
		url: "http://" + listener.Addr().String(), console: "http://" + cfg.Console.Addr().String(),
		database: cfg.Database, calls: pipe.Client(secret), scheduler: startScheduler(t),
	}
	cfg.API, cfg.Calls, cfg.Secret, cfg.Scheduler = listener, pipe, secret, n.scheduler.client
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.NewTextHandler(t.Output(), nil)))
	n.stop = background(t, func(ctx context.Context) error { return admin.Run(ctx, cfg) })
	return n
}

func startReady(t *testing.T, db database.Config) *node {
	n := start(t, admin.Config{Database: db, AdminPassword: password, IntegrationKey: integrationKey})
	n.admin = n.login(t, "admin", password)
	return n
}

func startOnSQLite(t *testing.T) *node { return startReady(t, database.Config{DataDir: t.TempDir()}) }

func (n *node) login(t *testing.T, name, password string) *client.Client {
	t.Helper()
	c := &client.Client{URL: n.url}
	login, err := c.Login(t.Context(), name, password)
	check(t, err)
	c.Token = login.Token
	return c
}

// exec changes the node's tables, for what the API cannot do.
func (n *node) exec(t *testing.T, statement string, args ...any) {
	t.Helper()
	db, err := database.Open(t.Context(), n.database, "admin", os.DirFS("internal/adapters/sqlstore"))
	check(t, err)
	defer db.Close()
	_, err = db.Write.ExecContext(t.Context(), statement, args...)
	check(t, err)
}

// addUser logs in a new user who has a role, unless it is empty, in one group. No group stands for all.
func (n *node) addUser(t *testing.T, name, role, group string) *client.Client {
	t.Helper()
	request := api.UserRequest{Name: name, Password: password}
	if role != "" {
		request.Roles = []api.Grant{{Group: cmp.Or(group, api.All), Role: role}}
	}
	_, err := n.admin.CreateUser(t.Context(), request)
	check(t, err)
	return n.login(t, name, password)
}

// with returns a client of this node that has a token.
func (n *node) with(token string) *client.Client { return &client.Client{URL: n.url, Token: token} }

// auditLog returns the entries that a user is shown, newest first.
func auditLog(t *testing.T, as *client.Client, filter client.AuditFilter) (entries []api.AuditEntry) {
	t.Helper()
	for entry, err := range as.Audit(filter).All(t.Context()) {
		check(t, err)
		entries = append(entries, entry)
	}
	return entries
}

// errOf drops the reply of a call.
func errOf[T any](_ T, err error) error { return err }

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a request as curl -d would.
func send(t *testing.T, as *client.Client, method, path, body string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, as.URL+path, strings.NewReader(body))
	check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if as.Token != "" {
		request.Header.Set("Authorization", "Bearer "+as.Token)
	}
	return roundTrip(t, request)
}

func roundTrip(t *testing.T, request *http.Request) reply {
	t.Helper()
	response, err := http.DefaultTransport.RoundTrip(request)
	check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(t, err)
	return reply{status: response.StatusCode, header: response.Header, body: string(data)}
}

func (r reply) problem(t *testing.T) *api.Problem {
	t.Helper()
	problem := &api.Problem{}
	if r.header.Get("Content-Type") != api.ProblemContentType || json.Unmarshal([]byte(r.body), problem) != nil ||
		problem.Status != r.status || problem.Title != http.StatusText(r.status) {
		t.Fatalf("not a problem: %d %.300s", r.status, r.body)
	}
	return problem
}

func wantProblem(t *testing.T, err error, status int, detail string) api.Problem {
	t.Helper()
	problem, ok := errors.AsType[*api.Problem](err)
	if !ok || problem.Status != status || !strings.Contains(problem.Detail, detail) || problem.Code == "" {
		t.Fatalf("got %#v, want status %d with %q and a code", err, status, detail)
	}
	return *problem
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
