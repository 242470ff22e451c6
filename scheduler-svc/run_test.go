package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/contracts/spec"
	scheduler "github.com/hotaru/hotaru/scheduler-svc"
	"github.com/hotaru/hotaru/shared/bus/membus"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestARunningNodeAnswersCommandsQueriesAndDiagnostics(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		ctx, stop := context.WithCancel(t.Context())
		listener, metrics, stopped := must(net.Listen("tcp", "127.0.0.1:0")), prometheus.NewRegistry(), make(chan error)
		go func() {
			stopped <- scheduler.Run(ctx, scheduler.Config{
				Database: db, Shards: 2, Bus: membus.New(), Calls: listener, Secret: "secret",
				Telemetry: scheduler.Telemetry{Metrics: metrics}, Log: slog.New(slog.DiscardHandler),
			})
		}()
		defer func() {
			stop()
			must(0, <-stopped)
		}()
		client := rpc.NewClient([]string{"http://" + listener.Addr().String()}, "secret", &http.Transport{})
		testserver.Eventually(t, time.Minute, func() error { return errOf(control.SchedulerReady.Call(ctx, client, struct{}{})) })

		save := naming("save", 0, 1, 2)
		save.Calendars = []spec.Calendar{{Name: "days"}}
		must(control.SaveJobs.Call(ctx, client, save))
		started := must(control.TriggerJob.Call(ctx, client, control.Trigger{Origin: control.Origin{Key: "trigger"}, Job: idOn(0)}))
		must(control.ConfirmClock.Call(ctx, client, control.Origin{Key: "confirm"}))

		must(control.GetLogs.Call(ctx, client, control.LogQuery{Execution: started.ID}))
		must(control.ExplainSlot.Call(ctx, client, control.Period{Job: idOn(0), From: time.Now()}))
		must(control.GetActivity.Call(ctx, client, control.ActivityQuery{}))
		must(control.GetZones.Call(ctx, client, control.ZoneQuery{}))
		must(control.ListTroubles.Call(ctx, client, control.TroubleQuery{}))
		must(control.NoteGatewayStatus.Call(ctx, client, control.GatewayStatus{Gateway: "g"}))
		must(metrics.Gather())
		got := fmt.Sprint(
			len(must(control.ListJobs.Call(ctx, client, control.JobQuery{})).Items), " jobs, ",
			len(must(control.ListCalendars.Call(ctx, client, struct{}{}))), " calendar, ",
			len(must(control.ListAudit.Call(ctx, client, control.AuditQuery{Limit: 1}))), " entry, ",
			must(control.Diagnose.Call(ctx, client, struct{}{})).Cluster.Nodes[0].Shards, " shards")
		if got != "3 jobs, 1 calendar, 1 entry, 2 shards" {
			t.Errorf("it has %s", got)
		}
	})
}
