//go:build unix

package single_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

const patientAgentConfig = `executor: ops
stopGrace: 20s
drainTimeout: 200ms
handlers:
  stubborn:
    shell: |
      trap 'echo ignoring TERM' TERM
      exec 3>"$HOTARU_PARAM_PIPE"
      for second in $(seq 200); do sleep 1; done
`

func TestTheGraceOfACancelledCommandDoesNotOutlastTheAgentsDrain(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	env := []string{"HOTARU_GATEWAYS=" + h.Gateways[0], "HOTARU_INTEGRATION_KEY=" + h.Key}
	agent := harness.Start(t, "agent", env, harness.Program(t, harness.HotaruProgram), "agent", "-c", write(t, patientAgentConfig))
	h.CLI("apply", "-f", write(t, "jobs: [{id: stubborn, executor: ops, handler: stubborn}]")).Expect(t, true)
	id, expectEnd := holdPipe(t, h, "stubborn")
	h.CLI("cancel", id).Expect(t, true)
	harness.AwaitThat(t, "the command is told to stop", func() bool { return strings.Contains(h.CLI("logs", id).Stdout, "ignoring TERM") })

	asked := time.Now()
	agent.Stop()
	expectEnd()
	if took := time.Since(asked); took > 10*time.Second {
		t.Errorf("the agent took %s to exit", took)
	}
	h.CLI("executions", id).Expect(t, true, "cancelled", "the stop was confirmed")
}

func TestAFrozenAgentsCommandIsKilledIfItsJobFailsOver(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	env := []string{"HOTARU_GATEWAYS=" + h.Gateways[0], "HOTARU_INTEGRATION_KEY=" + h.Key}
	agent := harness.Start(t, "agent", env, harness.Program(t, harness.HotaruProgram), "agent", "-c", write(t, patientAgentConfig))
	h.CLI("apply", "-f", write(t, "jobs: [{id: stubborn, executor: ops, handler: stubborn, onLost: failover}]")).Expect(t, true)
	id, expectEnd := holdPipe(t, h, "stubborn")
	h.AwaitState(id, api.Running)

	agent.Signal(syscall.SIGSTOP)
	defer agent.Signal(syscall.SIGCONT)
	expectEnd()
}
