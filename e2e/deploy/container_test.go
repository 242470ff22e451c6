//go:build unix

package deploy_test

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

// longestStop covers hotaru serve, whose gateway, admin and scheduler stop one
// after the other, each with its own timeouts.
const longestStop = 20 * time.Second

// container is one of the programs as an image, a Compose file or a manifest runs it.
type container struct {
	where, program string
	// env includes the image's.
	env map[string]string
	// hosts are the names at which others reach this very node.
	hosts  []string
	ports  []string
	probes []probe
	// grace is the time from SIGTERM to SIGKILL.
	grace time.Duration
}

type probe struct{ port, path string }

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address) // What is no address has no port.
	return port
}

// listeners maps each port to the variable that opens it.
func (c container) listeners() map[string]string {
	listeners := map[string]string{}
	for variable, value := range c.env {
		if strings.HasSuffix(variable, "_ADDR") {
			listeners[portOf(value)] = variable
		}
	}
	return listeners
}

func (c container) checkKnown(t *testing.T, settings map[string]setting) {
	t.Helper()
	for variable := range c.env {
		if _, known := settings[variable]; !known && strings.HasPrefix(variable, "HOTARU_") {
			t.Errorf("%s sets %s, which %s does not read", c.where, variable, c.program)
		}
	}
}

// checkInstallation checks containers that run together.
func checkInstallation(t *testing.T, containers []container) {
	t.Helper()
	if len(containers) == 0 {
		t.Fatal("nothing runs Hotaru")
	}
	for _, c := range containers {
		settings := settingsOf(t, c.program)
		c.checkKnown(t, settings)
		for variable, s := range settings {
			// The services insist on brokers only after they have parsed their flags.
			if (s.required || variable == "HOTARU_KAFKA_BROKERS" && c.program != "hotaru") && c.env[variable] == "" {
				t.Errorf("%s lacks %s", c.where, variable)
			}
		}
		for _, port := range c.ports {
			if c.listeners()[port] == "" {
				t.Errorf("%s offers port %s, but listens on %v", c.where, port, c.listeners())
			}
		}
		if c.grace < longestStop {
			t.Errorf("%s is killed %s after SIGTERM, but may need %s", c.where, c.grace, longestStop)
		}
		for variable, callee := range map[string]string{"HOTARU_SCHEDULER_URLS": "scheduler-svc", "HOTARU_ADMIN_URLS": "admin-svc"} {
			if _, calls := settings[variable]; calls {
				if want := callURLs(containers, callee); want == "" || c.env[variable] != want {
					t.Errorf("%s: %s is %q, but the nodes are %q", c.where, variable, c.env[variable], want)
				}
			}
		}
	}
}

func callURLs(containers []container, program string) string {
	var urls []string
	for _, c := range containers {
		for _, host := range c.hosts {
			if c.program == program {
				urls = append(urls, "http://"+host+c.env["HOTARU_CALLS_ADDR"])
			}
		}
	}
	slices.Sort(urls)
	return strings.Join(urls, ",")
}

func TestTheRealProgramsAnswerEveryProbe(t *testing.T) {
	t.Parallel()
	_, single := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	cluster := harness.StartCluster(t, harness.SharedBacking(t), 1)
	running := map[string]*harness.Process{
		"hotaru": single, "scheduler-svc": cluster.Schedulers[0].Process, "gateway-svc": cluster.GatewayNodes[0].Process, "admin-svc": cluster.Admins[0].Process,
	}
	containers := slices.Concat(images(t), readManifests(t).containers(t))
	for _, file := range composeFiles {
		containers = append(containers, composeContainers(t, file)...)
	}
	for _, c := range containers {
		for _, p := range c.probes {
			// Here the same variable names a free port.
			target := url.URL{Scheme: "http", Path: p.path}
			for _, pair := range running[c.program].Env {
				if address, ok := strings.CutPrefix(pair, c.listeners()[p.port]+"="); ok {
					target.Host = address
				}
			}
			if target.Host == "" {
				t.Fatalf("%s probes port %q, but listens on %v", c.where, p.port, c.listeners())
			}
			harness.AwaitThat(t, c.where+" gets 200 from "+p.path, func() bool {
				response, err := (&http.Client{Timeout: harness.Patience}).Get(target.String())
				if err != nil {
					t.Fatalf("%s: %v", c.where, err)
				}
				defer response.Body.Close()
				if response.StatusCode == http.StatusNotFound {
					t.Fatalf("%s probes %s, which %s does not serve", c.where, p.path, c.program)
				}
				return response.StatusCode == http.StatusOK
			})
		}
	}
}
