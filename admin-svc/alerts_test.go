package admin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/httpserve"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/testserver"
)

// startTroubled starts a node whose scheduler lists these troubles, and has made no change.
func startTroubled(t *testing.T, db database.Config, troubles ...api.Trouble) *node {
	pipe, log := rpc.NewPipe(), slog.New(slog.NewTextHandler(t.Output(), nil))
	scheduler := rpc.NewServer(secret, log)
	control.ListTroubles.Handle(scheduler, func(context.Context, control.TroubleQuery) (control.Troubles, error) {
		return control.Troubles{Items: troubles}, nil
	})
	control.ListAudit.Handle(scheduler, func(context.Context, control.AuditQuery) ([]api.AuditEntry, error) { return nil, nil })
	background(t, func(ctx context.Context) error { return httpserve.Run(ctx, pipe, scheduler, log) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	background(t, func(ctx context.Context) error {
		return admin.Run(ctx, admin.Config{
			Database: db, API: listener, Calls: rpc.NewPipe(), Secret: secret, Scheduler: pipe.Client(secret), AdminPassword: password, Log: log,
		})
	})
	n := &node{url: "http://" + listener.Addr().String(), database: db}
	n.admin = n.login(t, "admin", password)
	return n
}

// startChat serves a robot that has only the path /T0KEN.
func startChat(t *testing.T) (host string, messages chan string) {
	messages = make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/T0KEN" {
			fmt.Fprintf(w, `{"code":19001,"msg":"no robot at %s"}`, r.URL.Path)
			return
		}
		body, _ := io.ReadAll(r.Body)
		messages <- string(body)
		fmt.Fprint(w, `{"code":0}`)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), messages
}

func TestATroubleReachesAChannelOnceItsHostIsAllowed(t *testing.T) {
	trouble := api.Trouble{ID: "deadline:bills", Kind: api.TroubleDeadline, Job: "bills"}
	ops, ctx := startTroubled(t, database.Config{DataDir: t.TempDir()}, trouble).admin, t.Context()
	host, messages := startChat(t)
	channel := api.Channel{Name: "值班", Type: api.ChannelFeishu, URL: "http://" + host + "/T0KEN"}
	_, err := ops.PutChannel(ctx, channel, "")
	wantProblem(t, err, http.StatusConflict, host+" is not among the allowed hosts")
	_, err = ops.AllowHost(ctx, host, "")
	check(t, err)
	_, err = ops.PutChannel(ctx, channel, "")
	check(t, err)
	testserver.Eventually(t, time.Minute, func() error {
		page, err := ops.Deliveries(client.DeliveryFilter{Channel: "值班", State: api.DeliverySent}).Page(ctx, 10, "")
		if err == nil && len(page.Items) != 1 {
			err = fmt.Errorf("sent: %+v", page.Items)
		}
		return err
	})
	if got := <-messages; !strings.Contains(got, "job bills missed its deadline") {
		t.Errorf("got %s", got)
	}

	check(t, ops.DisallowHost(ctx, host, ""))
	_, err = ops.TestChannel(ctx, "值班")
	wantProblem(t, err, http.StatusConflict, "not among the allowed hosts")
	equal(t, len(messages), 0)
}

func TestDoctorNamesAChannelThatFailsOrDoesNotExist(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n, ctx := startReady(t, db), t.Context()
		host, _ := startChat(t)
		check(t, errOf(n.admin.AllowHost(ctx, host, "")))
		check(t, errOf(n.admin.PutChannel(ctx, api.Channel{Name: "ops", Type: api.ChannelFeishu, URL: "http://" + host + "/gone"}, "")))
		job := spec.Job{ID: "bills", Group: "billing", Executor: "e", Handler: "h", Alerts: spec.Alerts{Channels: []string{"ops", "pagr"}}}
		applied, err := n.admin.Apply(ctx, api.NewApplyRequest(job))
		check(t, err)
		equal(t, applied.Jobs[0].Warnings, []string{"take care", `The alert channel "pagr" does not exist.`})

		const unknown = `Job bills names the alert channel "pagr", which does not exist.`
		findings := func(as *client.Client) (details []string) {
			diagnosis, err := as.Doctor(ctx)
			check(t, err)
			for _, finding := range diagnosis.Findings {
				if finding.Check == "alerts" {
					details = append(details, finding.Detail)
				}
			}
			return details
		}
		testserver.Eventually(t, time.Minute, func() error {
			if got := findings(n.admin); len(got) != 2 || !strings.Contains(got[0], "ops is failing: feishu answered with code 19001") || got[1] != unknown {
				return fmt.Errorf("an admin is told %q", got)
			}
			return nil
		})
		equal(t, findings(n.addUser(t, "ada", "viewer", "billing")), []string{"The alert channel ops is failing.", unknown})
	})
}

func TestChannelsAndHostsAreAuditedAndShowNoSecret(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		ops, ctx := startTroubled(t, db).admin, t.Context()
		host, _ := startChat(t)
		var shown []any
		show := func(reply any, err error) {
			t.Helper()
			check(t, err)
			shown = append(shown, reply)
		}
		try := func(want api.DeliveryState) {
			t.Helper()
			delivery, err := ops.TestChannel(ctx, "ops")
			show(delivery, err)
			equal(t, delivery.State, want)
		}

		channel := api.Channel{Name: "ops", Type: api.ChannelFeishu, URL: "http://" + host + "/T0KEN", Secret: "signing T0KEN"}
		_, err := ops.PutChannel(ctx, channel, "")
		show(wantProblem(t, err, http.StatusConflict, "allowed hosts"), nil)
		show(ops.AllowHost(ctx, host, ""))
		show(ops.AllowHost(ctx, host, ""))
		show(ops.PutChannel(ctx, channel, ""))
		masked, err := ops.Channel(ctx, "ops")
		show(masked, err)
		equal(t, []string{masked.URL, masked.Secret}, []string{"http://" + host + "/" + spec.Masked, spec.Masked})
		show(ops.PutChannel(ctx, masked, ""))
		masked.Groups = []string{"billing"}
		show(ops.PutChannel(ctx, masked, ""))
		try(api.DeliverySent)
		masked.URL = channel.URL + "-revoked"
		show(ops.PutChannel(ctx, masked, ""))
		try(api.DeliveryFailed)
		for _, body := range []string{`{"type":"slak","url":"T0KEN"}`, `{"url":"T0KEN"}`, `{"type":"slack","url":"T0KEN","secret":["T0KEN"]}`} {
			show(send(t, ops, http.MethodPut, "/api/v1/alerts/channels/ops", body).problem(t), nil)
		}
		show(ops.Channels().Page(ctx, 10, ""))
		show(ops.Deliveries(client.DeliveryFilter{}).Page(ctx, 10, ""))
		check(t, ops.DeleteChannel(ctx, "ops", "moved"))
		check(t, ops.DisallowHost(ctx, host, ""))

		audit, err := ops.Audit(client.AuditFilter{Actor: "user:admin"}).Page(ctx, 100, "")
		show(audit, err)
		var changes []string
		for _, e := range slices.Backward(audit.Items) {
			if e.Refusal == "" && (e.Subject == "ops" || e.Subject == host) {
				changes = append(changes, strings.TrimSpace(fmt.Sprintln(e.Action, len(e.Before) > 0, len(e.After) > 0, e.Reason)))
			}
		}
		equal(t, changes, []string{
			"host.allow false false", "channel.create false true", "channel.update true true", "channel.test false false",
			"channel.update true true its URL or secret was replaced", "channel.test false false", "channel.delete true false moved", "host.disallow false false",
		})
		everything, err := json.Marshal(shown)
		check(t, err)
		if strings.Contains(string(everything), "T0KEN") {
			t.Errorf("a secret is in %s", everything)
		}
	})
}

func TestAnAdminOfOneGroupMayNotTouchAlerts(t *testing.T) {
	n := startTroubled(t, database.Config{DataDir: t.TempDir()})
	_, err := n.admin.CreateUser(t.Context(), api.UserRequest{Name: "ann", Password: password, Roles: []api.Grant{{Role: "admin", Group: "billing"}}})
	check(t, err)
	ann := n.login(t, "ann", password)
	for _, route := range []string{
		"GET deliveries", "GET channels", "GET channels/ops", "PUT channels/ops", "DELETE channels/ops", "POST channels/ops/test",
		"GET hosts", "PUT hosts/127.0.0.1", "DELETE hosts/127.0.0.1",
	} {
		method, path, _ := strings.Cut(route, " ")
		body := ""
		if route == "PUT channels/ops" {
			body = `{"type":"slack","url":"http://127.0.0.1"}`
		}
		if got := send(t, ann, method, "/api/v1/alerts/"+path, body); got.status != http.StatusForbidden {
			t.Errorf("%s: got %d %s", route, got.status, got.body)
		}
	}
}
