//go:build unix

package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestNodesShareShardsOverTLSAndCanBeDrained(t *testing.T) {
	t.Parallel()
	backing, certificates := harness.SharedBacking(t), testserver.NewCertificates(t)
	backing.Scheme = "https"
	backing.Env = []string{"HOTARU_CALLS_CERT=" + certificates.ServerCert, "HOTARU_CALLS_KEY=" + certificates.ServerKey, "HOTARU_CALLS_CA=" + certificates.CA}
	cluster := harness.StartCluster(t, backing, 2)
	cluster.StartRecorder("a")
	pulse := cluster.StartPulse(8, func(int, *spec.Job) {})
	first, second := cluster.Schedulers[0].ID(), cluster.Schedulers[1].ID()

	cluster.CLI("cluster", "drain", first).Expect(t, true, "Drained")
	cluster.CLI("cluster").Expect(t, true, first, "drained", second, "32")
	cluster.CLI("cluster", "shards").Expect(t, true, "scheduler", second, "gateway", "TOKEN")
	cluster.CLI("cluster", "drain", second).Expect(t, false, "no other node")
	cluster.CLI("cluster", "drain", "nobody").Expect(t, false, "no live node")
	pulse.AwaitFiring()
	cluster.CLI("cluster", "undrain", first).Expect(t, true, first)
	cluster.AwaitSettled()
	pulse.Audit()

	// Each scheduler hears of a refusal, also one that was down at the time.
	cluster.Schedulers[0].Stop()
	cluster.BeRefused(cluster.Gateways[1], "payroll")
	cluster.AwaitRefused("payroll", "integration key")
	cluster.Schedulers[0].Start()
	cluster.Schedulers[1].Stop()
	cluster.AwaitRefused("payroll", "integration key")

	// A node with another secret is told so, and admits no executor.
	stranger := cluster.GatewayNodes[0]
	stranger.Stop()
	stranger.Env = append(stranger.Env, "HOTARU_CLUSTER_SECRET=not-the-cluster's-secret")
	stranger.Start()
	harness.AwaitThat(t, "it is refused", func() bool { return strings.Contains(stranger.Output(), "the cluster secret is wrong") })
	if stranger.Ready() == nil {
		t.Error("it says that it is ready")
	}
}

func TestASecondServeIsAStandbyAndBothPublishEvents(t *testing.T) {
	t.Parallel()
	store, brokers := database.Config{URL: testserver.PostgresURL(t)}, testserver.KafkaBrokers(t)
	env := []string{"HOTARU_KAFKA_BROKERS=" + strings.Join(brokers, ","), "HOTARU_KAFKA_NAMESPACE=standby"}
	h, active := harness.Serve(t, store, env...)
	_, url := h.AddServe(store, env...)
	harness.AwaitThat(t, "the second says that it stands by", func() bool {
		return strings.Contains(fmt.Sprint((&client.Client{URL: url}).Ready(t.Context())), "standby")
	})
	h.StartRecorder("a")
	pulse := h.StartPulse(8, func(int, *spec.Job) {})
	if nodes := h.AwaitShares(1).Nodes; len(nodes) != 2 || !slices.ContainsFunc(nodes, func(n api.Node) bool { return n.State == "standby" }) {
		t.Errorf("got %+v", nodes)
	}

	active.Kill()
	h.LogIn(url)
	pulse.Audit()
	h.CheckEventsOfAllStarts(brokers, "standby")
}

func TestAServiceRefusesToStartWithTheCause(t *testing.T) {
	t.Parallel()
	backing := harness.SharedBacking(t)
	newer := testserver.PostgresURL(t)
	_, server := harness.Serve(t, database.Config{URL: newer})
	server.Stop()
	conn := harness.Must(pgx.Connect(t.Context(), newer))(t)
	defer conn.Close(t.Context())
	for _, schema := range []string{"scheduler", "admin"} {
		harness.Must(conn.Exec(t.Context(), "INSERT INTO "+schema+".goose_db_version (version_id, is_applied) VALUES (99999, true)"))(t)
	}

	for _, program := range []string{harness.SchedulerProgram, harness.AdminProgram} {
		for cause, setting := range map[string]string{
			"read-only":        "HOTARU_DATABASE_URL=" + backing.DatabaseURL + "&default_transaction_read_only=on",
			"newer":            "HOTARU_DATABASE_URL=" + newer,
			"--cluster-secret": "HOTARU_CLUSTER_SECRET=",
		} {
			process := harness.Start(t, program, []string{
				"HOTARU_DATABASE_URL=" + backing.DatabaseURL, "HOTARU_KAFKA_BROKERS=" + strings.Join(backing.Brokers, ","),
				"HOTARU_CLUSTER_SECRET=0123456789abcdef", "HOTARU_CALLS_ADDR=127.0.0.1:0", "HOTARU_METRICS_ADDR=127.0.0.1:0", "HOTARU_API_ADDR=127.0.0.1:0", setting,
			}, harness.Program(t, program))
			if code := process.Wait(); code == 0 || !strings.Contains(process.Output(), cause) {
				t.Errorf("%s should refuse because of %q, but ended with %d", program, cause, code)
			}
		}
	}
}
