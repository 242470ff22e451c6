//go:build unix

package manual_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// reader follows one page. They are logged in to a Hotaru of their own, since pages
// revoke keys and restore backups, and have the files of testdata/home.
type reader struct {
	t          *testing.T
	hotaru     *harness.Hotaru
	server     *harness.Process
	home, data string
	env        []string
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, home: t.TempDir(), data: t.TempDir()}
	if err := os.CopyFS(r.home, os.DirFS("testdata/home")); err != nil {
		t.Fatal(err)
	}
	r.hotaru, r.server = harness.ServePlain(t, database.Config{DataDir: r.data})
	r.env = []string{
		"HOME=" + r.home, "XDG_CONFIG_HOME=" + r.home, "HOTARU_URL=" + r.hotaru.API.URL,
		"PATH=" + filepath.Dir(harness.PlainProgram(t, harness.HotaruProgram)) + ":" + os.Getenv("PATH"),
	}
	r.run("the start", "echo "+r.hotaru.Password+" | hotaru login --password-stdin; hotaru apply -f jobs.yaml")
	r.startExecutor("billing")
	r.startExecutor("billing-executor")
	return r
}

func (r *reader) startExecutor(name string) {
	service := executor.New(executor.Config{Name: name, Gateways: r.hotaru.Gateways, Key: r.hotaru.Key, Log: slog.New(slog.DiscardHandler)})
	service.Handle("generateBills", func(context.Context, *executor.Execution) error { return nil })
	ended := make(chan error)
	go func() { ended <- service.Run(r.t.Context()) }()
	r.t.Cleanup(func() {
		if err := <-ended; err != nil {
			r.t.Error(err)
		}
	})
	r.awaitExecutor(name)
}

func (r *reader) awaitExecutor(name string) {
	harness.AwaitThat(r.t, name+" has connected", func() bool {
		all := harness.Must(harness.All(r.t.Context(), r.hotaru.API.Executors()))(r.t)
		return slices.ContainsFunc(all, func(e api.Executor) bool { return e.Name == name })
	})
}

var agentCommand = regexp.MustCompile(`hotaru agent .*-c (\S+)`)

func (r *reader) follow(block manual.Block) {
	if transcript, is := strings.CutPrefix(block.Text, "$ "); is {
		command, want, _ := strings.Cut(transcript, "\n")
		if got := r.run(block.Section, r.localise(block.Section, command)); got != want {
			r.t.Errorf("%s: the command prints\n%s", block.Section, got)
		}
		return
	}
	if block.Section == manual.InstallLibrary {
		r.startTheTutorialsService(block)
		return
	}
	switch script := r.localise(block.Section, block.Text); {
	case strings.Contains(script, "hotaru serve"):
		second := &client.Client{URL: "http://" + testserver.FreeAddr(r.t)}
		r.start("exec env "+script, "HOTARU_API_ADDR="+strings.TrimPrefix(second.URL, "http://"), "HOTARU_GATEWAY_ADDR="+testserver.FreeAddr(r.t))
		harness.Await(r.t, func() error { return second.Ready(r.t.Context()) })
	case agentCommand.MatchString(script):
		config := strings.ReplaceAll(manual.Snippet(r.t, block.Section, "yaml"), "hotaru.internal:9700", r.hotaru.Gateways[0])
		write(r.t, r.home, agentCommand.FindStringSubmatch(script)[1], config)
		r.start("exec env " + script)
		r.awaitExecutor("ops")
	case strings.Contains(script, "hotaru restore"):
		r.server.Stop()
		r.run(block.Section, script)
		r.server.Start()
		r.hotaru.AwaitReady()
	default:
		r.run(block.Section, script)
	}
}

func (r *reader) start(script string, env ...string) *harness.Process {
	return harness.Start(r.t, "bash", slices.Concat(r.env, env), "bash", "-c", "cd\n"+script)
}

// session goes on with the variables of the block before, and notes each command that fails,
// even in a pipe or a substitution. An import that exits with 8 has written a whole file.
const session = `
touch variables failures; . ./variables
set -aE -o pipefail
trap 'status=$?; [[ $status = 8 && $BASH_COMMAND = *"hotaru import"* ]] || echo "status $status: $BASH_COMMAND" >> ~/failures' ERR
trap 'export -p > ~/variables' EXIT
`

func (r *reader) run(section, script string) string {
	r.t.Helper()
	shell := r.start(session + script + "\ntrue")
	code := shell.Wait()
	if failures := harness.Must(os.ReadFile(filepath.Join(r.home, "failures")))(r.t); len(failures) > 0 || code != 0 {
		r.t.Fatalf("%s:\n%s%s", section, failures, shell.Output())
	}
	return shell.Output()
}

func write(t *testing.T, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
