package govern_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// procedure is how docs/guides/backup.md says that one kind of store is saved and put back.
type procedure struct{ backUp, restore func() }

func procedureFor(t *testing.T, store database.Config) procedure {
	host, saved := onHost(t, store), filepath.Join(t.TempDir(), "backup")
	if store.URL == "" {
		return procedure{
			backUp: func() {
				host.run("backup", saved).expect(ok)
				host.run("restore", saved).expect(conflict, "in use", "Stop it first")
			},
			restore: func() { host.run("restore", saved).expect(ok, "firing is held", "replaced-") },
		}
	}
	dump, putBack := postgresTools(t, store, saved)
	return procedure{
		backUp: dump,
		restore: func() {
			putBack()
			host.run("restore", "--in-place").expect(ok, "firing is held")
		},
	}
}

// postgresTools returns the manual's pg_dump and pg_restore, for the file saved.
func postgresTools(t *testing.T, store database.Config, saved string) (dump, putBack func()) {
	tool := func(name string, args ...string) func() {
		program := testserver.PostgresTool(t, name)
		return func() {
			if output, err := exec.CommandContext(t.Context(), program, append([]string{"--dbname", store.URL}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", name, err, output)
			}
		}
	}
	dump = tool("pg_dump", "--format=custom", "--schema=scheduler", "--schema=admin", "--file", saved)
	return dump, tool("pg_restore", "--clean", "--if-exists", "--single-transaction", saved)
}

func TestARestoreRaisesTheTokensHoldsFiringAndRunsNoSlotTwice(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		procedure, began := procedureFor(t, store), time.Now()
		h, server := harness.Serve(t, store)
		h.StartRecorder("a")
		admin := logIn(t, h, "admin", h.Password)
		admin.pipe(`
- {id: tick, executor: recorder, handler: work, schedule: {cron: "* * * * * *", zone: UTC}, overlap: {policy: allow}}
- {id: long, executor: recorder, handler: work}`, "apply", "-f", "-").expect(ok)
		gate := harness.NewGate(t)
		long := read[api.ExecutionDetail](admin, "trigger", "long", "--param", "until="+gate.Path).ID
		admin.awaitSlots("tick", began, 1, "succeeded")

		procedure.backUp()

		// What happens now is lost, a restart that raises the tokens included.
		gate.Open()
		await(t, func() error { return admin.run("executions", "--job", "long").check(ok, "succeeded") })
		admin.pipe("{id: later, executor: recorder, handler: work}", "apply", "-f", "-").expect(ok)
		server.Stop()
		server.Start()
		h.AwaitReady()
		forgotten := timesOf(admin.awaitSlots("tick", time.Now(), 1, "succeeded"), "succeeded")[0]
		before := read[api.Cluster](admin, "cluster").Shards
		server.Stop()

		procedure.restore()
		restored := time.Now()
		server.Start()
		h.AwaitReady()
		h.AwaitInstance("a")
		for i, shard := range read[api.Cluster](admin, "cluster").Shards {
			if shard.Token <= before[i].Token {
				t.Errorf("shard %d has the token %d, and had %d", i, shard.Token, before[i].Token)
			}
		}
		admin.run("doctor").expect(findings, "Firing is held", "hotaru cluster release")
		admin.run("cluster").expect(ok, "Firing is held")
		admin.run("jobs", "show", "later").expect(notFound)
		await(t, func() error { return admin.run("executions", long).check(ok, "lost", "unfinished in the backup") })

		due := restored.Truncate(time.Second).Add(2 * time.Second)
		await(t, func() error {
			return admin.run("why", "tick", "--at", stamp(due)).check(ok, "has come", "firing is held")
		})
		for _, start := range h.Starts("tick") {
			if start.Slot.After(restored) {
				t.Fatalf("the slot %s ran while firing was held", start.Slot)
			}
		}

		admin.run("cluster", "release", "--reason", "checked").expect(ok)
		if read[api.Cluster](admin, "cluster").Held {
			t.Error("firing is shown as held after its release")
		}
		admin.awaitSlots("tick", time.Now(), 1, "succeeded")
		admin.run("doctor").expect(ok)
		admin.run("why", "tick", "--at", forgotten).expect(ok, ": restored", "may have run without a record")
		ran := slices.Sorted(slices.Values(started(h, "tick")))
		equal(t, "slots that ran", ran, slices.Compact(slices.Clone(ran)))
		if starts := h.Starts("long"); len(starts) != 1 {
			t.Errorf("the execution that was unfinished in the backup was started %d times", len(starts))
		}
		admin.expectAudited("user:admin job.create tick", "host database.restore database", "user:admin firing.release database checked")
	})
}
