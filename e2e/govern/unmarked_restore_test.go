//go:build unix

package govern_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// These tests start Hotaru on a copy of its database without `hotaru restore`.

// startTicking saves a job that would repeat every slot that a copy has forgotten, and returns once it runs.
func startTicking(h *harness.Hotaru) {
	h.Apply(spec.Job{
		ID: "tick", Schedule: spec.Schedule{Cron: "* * * * * *", Zone: "UTC"},
		Overlap: spec.Overlap{Policy: "allow"}, Misfire: spec.Misfire{Policy: "catch-up", Limit: 1000},
	})
	awaitTick(h)
}

func awaitTick(h *harness.Hotaru) { h.AwaitFiring([]string{"tick"}) }

// expectHoldAndRelease wants firing held for that evidence, and no slot run twice before or after the release.
func expectHoldAndRelease(t *testing.T, h *harness.Hotaru, scheduler *harness.Process, evidence string) {
	t.Helper()
	harness.AwaitThat(t, "firing is held", func() bool {
		expectNoSlotTwice(t, h)
		cluster, err := h.API.Cluster(t.Context())
		return err == nil && cluster.Held
	})
	admin := openTerminal(t, h, "HOTARU_TOKEN="+h.API.Token)
	admin.run("doctor").expect(findings, "Firing is held", evidence, "hotaru cluster release")
	admin.run("cluster").expect(ok, "Firing is held", evidence)
	admin.run("audit").expect(ok, "database.restore", evidence)
	harness.AwaitThat(t, "the log has the evidence", func() bool { return strings.Contains(scheduler.Output(), evidence) })

	admin.run("cluster", "release").expect(ok)
	awaitTick(h)
	expectNoSlotTwice(t, h)
}

func expectNoSlotTwice(t *testing.T, h *harness.Hotaru) {
	t.Helper()
	ran := slices.Sorted(slices.Values(started(h, "tick")))
	if once := slices.Compact(slices.Clone(ran)); len(once) < len(ran) {
		t.Fatalf("slots ran twice: %v", ran)
	}
}

// expectNoHold waits for a slot to run, which none does before the evidence has been checked.
func expectNoHold(t *testing.T, h *harness.Hotaru) {
	t.Helper()
	from := time.Now()
	harness.AwaitThat(t, "a slot runs", func() bool {
		if cluster, err := h.API.Cluster(t.Context()); err == nil && cluster.Held {
			t.Fatalf("a false alarm: %s", cluster.HeldReason)
		}
		starts := h.Starts("tick")
		return len(starts) > 0 && starts[len(starts)-1].Slot.After(from)
	})
}

// snapshot copies a store as a volume's snapshot or pg_dump does, and returns what puts the copy back.
// No process may write to a SQLite folder meanwhile.
func snapshot(t *testing.T, store database.Config) (putBack func()) {
	saved := filepath.Join(t.TempDir(), "snapshot")
	if store.URL != "" {
		dump, restore := postgresTools(t, store, saved)
		dump()
		return restore
	}
	replaceFolder(t, saved, store.DataDir)
	return func() { replaceFolder(t, store.DataDir, saved) }
}

func replaceFolder(t *testing.T, to, from string) {
	t.Helper()
	if err := os.RemoveAll(to); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func execute(t *testing.T, url string, statements ...string) {
	t.Helper()
	conn := harness.Must(pgx.Connect(t.Context(), url))(t)
	defer conn.Close(context.Background())
	for _, statement := range statements {
		harness.Must(conn.Exec(t.Context(), statement))(t)
	}
}

func TestServingABackupFolderHoldsFiring(t *testing.T) {
	t.Parallel()
	store, saved := database.Config{DataDir: t.TempDir()}, filepath.Join(t.TempDir(), "backup")
	h, server := harness.Serve(t, store)
	executor := h.StartRecorder("a")
	startTicking(h)
	onHost(t, store).run("backup", saved).expect(ok)
	awaitTick(h)
	server.Stop()
	executor.Kill() // It forgets what it has seen.

	replaceFolder(t, store.DataDir, saved)
	server.Start()
	executor.Start()
	expectHoldAndRelease(t, h, server, "a copy that `hotaru backup` made")

	server.Kill()
	server.Start()
	expectNoHold(t, h)
}

func TestAnExecutorThatHasSeenALostCommitHoldsFiring(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, server := harness.Serve(t, store)
		link := harness.StartProxy(t, h.Gateways[0])
		h.StartRecorder("a", link.Addr)
		startTicking(h)
		server.Stop()
		putBack := snapshot(t, store)
		server.Start()
		expectNoHold(t, h)
		server.Stop()

		// The executor comes late: the copy has by then made commits of its own, and has been restarted.
		link.Stall(true)
		putBack()
		restored := time.Now()
		server.Start()
		harness.AwaitThat(t, "the copy has fired a new slot", func() bool {
			executions, _ := harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{Job: "tick"})) // It may be starting.
			return slices.ContainsFunc(executions, func(e api.Execution) bool { return e.ScheduledAt.After(restored) })
		})
		server.Stop()
		server.Start()
		link.Stall(false)
		expectHoldAndRelease(t, h, server, "an executor has seen a commit that the database lacks")

		server.Stop()
		server.Start()
		expectNoHold(t, h)
	})
}

func TestAFailoverThatLosesCommitsHoldsFiring(t *testing.T) {
	t.Parallel()
	primary := testserver.StartPostgres(t, "fsync=off")
	url := primary.NewDatabase(t)
	replica := primary.StartReplica(t)
	h, server := harness.Serve(t, database.Config{URL: testserver.WithHosts(t, url, primary.Addr()+","+replica.Addr())})
	h.StartRecorder("a")
	startTicking(h)

	execute(t, url, `ALTER SYSTEM RESET synchronous_standby_names`, `SELECT pg_reload_conf()`)
	replica.Stop(t)
	awaitTick(h)
	primary.Stop(t)
	harness.AwaitThat(t, "a commit has failed", func() bool { return strings.Contains(server.Output(), "dropped shards") })
	replica.Start(t)
	replica.Promote(t)

	expectHoldAndRelease(t, h, server, "a commit that the database lacks")
}

func TestKafkaOrRedisThatHasSeenALostCommitHoldsFiring(t *testing.T) {
	t.Parallel()
	redis, kafka := testserver.StartRedis(t), testserver.SharedKafka(t)
	store := database.Config{URL: testserver.PostgresURL(t)}
	cluster := harness.StartCluster(t, harness.Backing{DatabaseURL: store.URL, RedisURL: redis.URL(), Brokers: kafka.Brokers()}, 1)
	h := cluster.Hotaru
	executor := h.StartRecorder("a")
	startTicking(h)
	putBack := snapshot(t, store)
	restartAround := func(change func()) {
		// A roster comes each second, so by the third tick Kafka has the token of the first.
		for range 3 {
			awaitTick(h)
		}
		for _, node := range cluster.Nodes() {
			node.Stop()
		}
		change()
		for _, node := range cluster.Nodes() {
			node.Start()
		}
	}

	// The same copy is put back twice. Each time only one of the two remembers what came after it.
	for _, forget := range []func(){
		func() { redis.Flush(t) },
		func() { kafka.DeleteTopic(t, cluster.Namespace+".rosters") },
	} {
		restartAround(func() {
			executor.Kill()
			forget()
			putBack()
			executor.Start()
		})
		expectHoldAndRelease(t, h, cluster.Schedulers[0].Process, "Kafka, Redis or a gateway has seen a commit that the database lacks")
	}

	// A new installation meets the executor, Kafka and Redis of the old one.
	restartAround(func() { execute(t, store.URL, `DROP SCHEMA scheduler, admin CASCADE`) })
	h.LogIn(h.API.URL)
	startTicking(h)
	expectNoHold(t, h)
}
