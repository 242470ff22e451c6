//go:build unix

// Package deploy_test checks the Dockerfiles, Compose files, Kubernetes manifests
// against the real programs, without a container engine.
package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

const root = "../.."

var programs = map[string]string{
	"hotaru":        harness.HotaruProgram,
	"scheduler-svc": harness.SchedulerProgram,
	"gateway-svc":   harness.GatewayProgram,
	"admin-svc":     harness.AdminProgram,
}

func TestMain(m *testing.M) { testserver.Main(m) }

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(harness.Must(os.ReadFile(filepath.Join(root, filepath.Join(path...))))(t))
}

// setting is a flag as --help shows it.
type setting struct {
	flag string
	// value is the default, or a placeholder.
	value    string
	required bool
}

var (
	flagStart    = regexp.MustCompile(`(?m)^ +(?:-\w, )?--`)
	flagHead     = regexp.MustCompile(`^(?:\[no-\])?([a-z-]+)(?:="?([^"\s]*))?`)
	flagVariable = regexp.MustCompile(`\(\$(HOTARU_\w+)\)`)
)

// settingsOf returns what a program's --help lists, by variable. For hotaru that
// is the flags of serve, without the client's.
func settingsOf(t *testing.T, program string) map[string]setting {
	t.Helper()
	args := []string{"--help"}
	if program == "hotaru" {
		args = []string{"serve", "--help"}
	}
	help := string(harness.Must(exec.Command(harness.PlainProgram(t, programs[program]), args...).Output())(t))
	help, _, _ = strings.Cut(help, "Client flags:")
	usage, _, _ := strings.Cut(help, "\n")

	settings := map[string]setting{}
	for _, entry := range flagStart.Split(help, -1)[1:] {
		head, variable := flagHead.FindStringSubmatch(entry), flagVariable.FindStringSubmatch(entry)
		switch {
		case head[1] == "help":
		case variable == nil:
			t.Errorf("%s --%s has no variable", program, head[1])
		default:
			settings[variable[1]] = setting{flag: "--" + head[1], value: head[2], required: strings.Contains(usage, "--"+head[1]+"=")}
		}
	}
	if len(settings) == 0 {
		t.Fatalf("%s lists no flag:\n%s", program, help)
	}
	return settings
}
