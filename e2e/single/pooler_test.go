package single_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestJobsRunBehindPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	url := testserver.PgBouncerURL(t, testserver.PostgresURL(t), "pool_mode=session", "default_pool_size=40")
	h, _ := harness.Serve(t, database.Config{URL: url})
	h.StartRecorder("a")
	h.Apply(spec.Job{ID: "manual"}, spec.Job{ID: "ticking", Schedule: spec.Schedule{Every: "1s"}})
	h.AwaitState(h.Trigger("manual"), api.Succeeded)
	h.AwaitFiring([]string{"ticking"})
}

func TestPgBouncerInTransactionModeIsRefusedByName(t *testing.T) {
	t.Parallel()
	url := testserver.PgBouncerURL(t, testserver.PostgresURL(t), "pool_mode=transaction")
	_, server, _ := harness.Launch(t, nil, database.Config{URL: url})
	code := server.Wait()
	harness.Result{Code: code, Stderr: server.Output()}.Expect(t, false, "transaction mode", "pool_mode = session")
}
