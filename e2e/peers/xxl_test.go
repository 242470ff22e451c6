//go:build unix

package peers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func xxlServe(t *testing.T, env ...string) (h *harness.Hotaru, server *harness.Process, centre string) {
	t.Helper()
	address := testserver.FreeAddr(t)
	h, server = harness.Serve(t, database.Config{DataDir: t.TempDir()}, append(env, "HOTARU_XXL_ADDR="+address)...)
	return h, server, "http://" + address
}

// xxlRun saves a job that may overlap itself, and triggers it.
func xxlRun(h *harness.Hotaru, job spec.Job, params ...string) string {
	job.ID, job.Overlap.Policy = job.Executor+"."+job.Handler+job.Dispatch.Mode, "allow"
	h.Apply(job)
	return h.Trigger(job.ID, params...)
}

// xxlHeld is an execution of the handler hold.
type xxlHeld struct{ id, folder string }

func xxlHold(t *testing.T, h *harness.Hotaru, executor string, dispatch spec.Dispatch) xxlHeld {
	folder := t.TempDir()
	return xxlHeld{xxlRun(h, spec.Job{Executor: executor, Handler: "hold", Dispatch: dispatch}, "executorParams", folder), folder}
}

func (x xxlHeld) starts() int {
	starts, _ := os.ReadFile(filepath.Join(x.folder, "starts")) // No file is no start.
	return len(starts)
}

func (x xxlHeld) awaitStarts(t *testing.T, count int) xxlHeld {
	t.Helper()
	harness.AwaitThat(t, fmt.Sprint("the handler has started ", count, " times"), func() bool { return x.starts() == count })
	return x
}

func (x xxlHeld) release(t *testing.T) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(x.folder, "release"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

// expectOnce waits for success, which must have taken one attempt and one start.
func (x xxlHeld) expectOnce(t *testing.T, h *harness.Hotaru) {
	t.Helper()
	if got := h.AwaitState(x.id, api.Succeeded); len(got.Attempts) != 1 || got.Attempts[0].Late || x.starts() != 1 {
		t.Errorf("it started %d times: %+v", x.starts(), got)
	}
}

func xxlExpect(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if count := strings.Count(text, word); count != 1 {
			t.Errorf("%q is there %d times in %.2000q", word, count, text)
		}
	}
}

func TestXXLJobsPublishedExecutorsRunJobs(t *testing.T) {
	t.Parallel()
	h, _, centre := xxlServe(t)
	// This takes 40 s, which pass during the rest.
	restarted := h.StartXXL(harness.XXLGo, "restarted", centre)
	orphan := xxlHold(t, h, "restarted", spec.Dispatch{}).awaitStarts(t, 1)
	h.AwaitState(orphan.id, api.Running)
	restarted.Kill()
	restarted.Start()

	for version, prefix := range map[string]string{
		harness.XXLOldest: "/xxl-job-admin", "2.3.0": "/xxl-job-admin", "2.5.0": "/xxl-job-admin/", harness.XXLNewest: "", harness.XXLGo: "/xxl-job-admin",
	} {
		t.Run(version, func(t *testing.T) {
			h, name := h.During(t), "app-"+version
			h.StartXXL(version, name, centre+prefix)
			failing, missing := xxlRun(h, spec.Job{Executor: name, Handler: "fail"}), xxlRun(h, spec.Job{Executor: name, Handler: "missing"})
			xxlExpect(t, h.AwaitState(failing, api.Failed).Attempts[0].Error, "账本 is closed")
			xxlExpect(t, h.AwaitState(missing, api.Failed).Attempts[0].Error, "the executor refused it", "not ")
			switch version {
			case harness.XXLGo:
				xxlTryGo(t, h, name)
			case harness.XXLOldest:
				id := xxlRun(h, spec.Job{Executor: name, Handler: "echo", Retry: spec.Retry{Attempts: 3}}, "executorParams", "p")
				if got := h.AwaitState(id, api.Succeeded); len(got.Attempts) != 1 {
					t.Errorf("got %+v", got)
				}
				xxlExpect(t, h.Logs(id), "echo [p]")
			default:
				xxlTryJava(t, h, name, version)
				xxlTryHalfLine(t, h, name, version)
			}
		})
	}

	t.Run("work that a restart has taken is lost", func(t *testing.T) {
		h := h.During(t)
		if got := h.AwaitState(orphan.id, api.Failed); got.Reason != "lost" || orphan.starts() != 1 {
			t.Errorf("it started %d times: %+v", orphan.starts(), got)
		}
		next := xxlHold(t, h, "restarted", spec.Dispatch{})
		next.release(t)
		next.expectOnce(t, h)
	})
}

func xxlTryJava(t *testing.T, h *harness.Hotaru, name, version string) {
	echo := spec.Job{Executor: name, Handler: "echo", SecretParams: []string{"token"}}
	xxlExpect(t, h.Logs(xxlRun(h, echo, "executorParams", `租户 "a"`)), `echo [租户 "a"] item 0 of 1`)
	xxlExpect(t, h.Logs(xxlRun(h, echo, "token", `s3"cret`)), `echo [{"token":"********"}]`)

	// Two items and another execution of the same job are on one instance at once.
	sharding := spec.Dispatch{Mode: "sharding", Items: 2}
	kept, cancelled := xxlHold(t, h, name, sharding).awaitStarts(t, 2), xxlHold(t, h, name, sharding).awaitStarts(t, 2)
	harness.AwaitThat(t, "its log is fetched while it runs", func() bool {
		return strings.Contains(fmt.Sprint(harness.Must(h.API.Logs(t.Context(), kept.id, 0))(t)), "holding item 1 of 2")
	})
	harness.Must(h.API.Cancel(t.Context(), cancelled.id, api.CancelRequest{}))(t)
	xxlExpect(t, h.AwaitState(cancelled.id, api.Cancelled).Attempts[0].Error, "the stop was confirmed")
	kept.release(t)
	h.AwaitState(kept.id, api.Succeeded)
	xxlExpect(t, h.Logs(kept.id), "holding item 0 of 2", "holding item 1 of 2")

	scripts := []spec.Script{{Language: "sh", Source: `echo "first $1 $2/$3"`}, {Language: "bash", Source: `echo "second $1 $2/$3"`}}
	words := []string{"first p 0/1", "second p 0/1"}
	// The Groovy of older versions cannot read the classes of a new JDK.
	if version == harness.XXLNewest {
		words, scripts = append(words, "groovy p"), append(scripts, spec.Script{Language: "groovy", Source: `
			import com.xxl.job.core.context.XxlJobHelper
			class Script extends com.xxl.job.core.handler.IJobHandler {
				void execute() { XxlJobHelper.log("groovy " + XxlJobHelper.getJobParam()) }
			}`})
	}
	for i, script := range scripts {
		id := xxlRun(h, spec.Job{Executor: name, Handler: "glue", Script: script}, "executorParams", "p")
		h.AwaitState(id, api.Succeeded)
		xxlExpect(t, h.Logs(id), words[i])
	}
}

// xxlTryHalfLine has a script stop in the middle of a line, and of a character, until that much has been fetched.
func xxlTryHalfLine(t *testing.T, h *harness.Hotaru, name, version string) {
	held := xxlHeld{folder: t.TempDir()}
	before, after := `\347\247`, `\237`
	if version == harness.XXLNewest {
		before, after = before+after, "" // It gives none of its log while that ends in half a character.
	}
	source := fmt.Sprintf(`printf 'first half %s'; until [ -e "$1/release" ]; do sleep 0.05; done; printf '%s second half\n'`, before, after)
	script := spec.Script{Language: "bash", Source: source}
	id := xxlRun(h, spec.Job{Executor: name, Handler: "glue", Script: script}, "executorParams", held.folder)
	harness.AwaitThat(t, "the first half is fetched", func() bool {
		return strings.Contains(fmt.Sprint(harness.Must(h.API.Logs(t.Context(), id, 0))(t)), "first half")
	})
	held.release(t)
	h.AwaitState(id, api.Succeeded)
	xxlExpect(t, h.Logs(id), "first half 租 second half\n")
}

func xxlTryGo(t *testing.T, h *harness.Hotaru, name string) {
	first := xxlHold(t, h, name, spec.Dispatch{}).awaitStarts(t, 1)
	// Were both to run, the library would report the end of one as that of the other.
	second := xxlHold(t, h, name, spec.Dispatch{})
	second.release(t)
	h.AwaitExecution(second.id, "it waits for its turn", func(e api.ExecutionDetail) bool {
		return strings.Contains(e.Detail, "one attempt of a handler at a time")
	})
	harness.Must(h.API.Cancel(t.Context(), first.id, api.CancelRequest{}))(t)
	h.AwaitState(first.id, api.Cancelled)
	second.expectOnce(t, h)
	if log := h.Logs(second.id); log != "" {
		t.Errorf("the program keeps no log, but it has %q", log)
	}
	script := xxlRun(h, spec.Job{Executor: name, Handler: "echo", Script: spec.Script{Source: "true"}})
	xxlExpect(t, h.AwaitState(script, api.Failed).Attempts[0].Error, "runs no scripts")
}

func TestXXLWorkOutlivesTheGatewayThatSentIt(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.SharedBacking(t, "HOTARU_XXL_ADDR=127.0.0.1:0"), 2)
	var centres []string
	for _, node := range c.GatewayNodes {
		centres = append(centres, "http://"+regexp.MustCompile(` xxl=(\S+)`).FindStringSubmatch(node.Output())[1])
	}
	c.StartXXL(harness.XXLNewest, "billing", centres...)
	short, long := xxlHold(t, c.Hotaru, "billing", spec.Dispatch{}).awaitStarts(t, 1), xxlHold(t, c.Hotaru, "billing", spec.Dispatch{}).awaitStarts(t, 1)
	c.GatewayNodes[0].Kill()

	// The other gateway has yet to hear of this executor.
	short.release(t)
	short.expectOnce(t, c.Hotaru)

	harness.AwaitThat(t, "the other gateway follows the attempt", func() bool {
		executors, _ := harness.All(t.Context(), c.API.Executors()) // It is asked again.
		return len(executors) == 1 && executors[0].Instances[0].Load > 0 && fmt.Sprint(executors[0].Instances[0].Gateways) == "["+c.GatewayNodes[1].ID()+"]"
	})
	long.release(t)
	long.expectOnce(t, c.Hotaru)
	xxlExpect(t, c.Logs(long.id), "holding item 0 of 1", "released")
	harness.AwaitThat(t, "the log of what ended in between is fetched", func() bool { return strings.Contains(c.Logs(short.id), "released") })
}
