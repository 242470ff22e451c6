package harness

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	// FireflyJob is the id and the handler of the job that every Firefly client declares. It is due once in four
	// years. The parameter "await" makes it wait for that file, and "failures" makes that many attempts fail.
	FireflyJob = "example.Jobs#work"
	// FireflyAttributes is the handler of the jobs that use every attribute. Their ids add ":" and a key.
	FireflyAttributes = "example.Attributes#work"

	// fireflyClasspath names the variable that has the jars of Firefly's starter and its dependencies.
	fireflyClasspath = "HOTARU_TEST_FIREFLY_CLASSPATH"
)

// FireflyConfig is the settings of a Firefly client. An empty one is that of the installation.
type FireflyConfig struct {
	// Executor is "firefly" by default.
	Executor, Instance, Key string
	Gateways                []string
	UpdateExisting          bool
	// Attributes adds the jobs of FireflyAttributes.
	Attributes bool
}

// Firefly is the application in e2e/peers/firefly, on Firefly's own starter if the tests were given its jars.
// Otherwise it is a simulation of the two, which passes the same tests.
type Firefly struct {
	Real bool
	// Output has a line "start <idempotency key> <retries> {<parameters>}" for each run of a handler, and
	// then "end <key>" or "interrupted <key>". It has the starter's warnings too.
	Output func() string
	Kill   func()
}

// StartFirefly starts a client, and returns at once.
func (h *Hotaru) StartFirefly(cfg FireflyConfig) *Firefly {
	h.t.Helper()
	cfg.Executor, cfg.Instance, cfg.Key = cmp.Or(cfg.Executor, "firefly"), cmp.Or(cfg.Instance, rand.Text()), cmp.Or(cfg.Key, h.Key)
	if cfg.Gateways == nil {
		cfg.Gateways = h.Gateways
	}
	jars := os.Getenv(fireflyClasspath)
	if jars == "" {
		return simulateFirefly(h.t, cfg, h.API.URL)
	}
	args := []string{"-XX:ActiveProcessorCount=" + fmt.Sprint(fireflyWorkers), "-cp", compileFirefly(h.t, jars) + string(filepath.ListSeparator) + jars, "example.App"}
	for property, value := range map[string]any{
		"name": cfg.Executor, "instance-id": cfg.Instance, "integration-key": cfg.Key, "gateway-addresses": strings.Join(cfg.Gateways, ","),
		"job-registration.admin-url": h.API.URL, "job-registration.update-existing": cfg.UpdateExisting,
	} {
		args = append(args, fmt.Sprintf("--firefly.executor.%s=%v", property, value))
	}
	if cfg.Attributes {
		args = append(args, "--spring.profiles.active=attributes")
	}
	process := Start(h.t, "firefly-"+cfg.Instance, nil, Java(h.t, 21, args...)...)
	return &Firefly{Real: true, Output: process.Output, Kill: process.Kill}
}

// AwaitDeclared waits until the client has tried to declare all of its jobs, and reports whether it could.
func (f *Firefly) AwaitDeclared(t testing.TB) bool {
	t.Helper()
	f.AwaitOutput(t, "declared\n")
	return !strings.Contains(f.Output(), "Failed to synchronize")
}

// AwaitOutput waits until the client has printed text.
func (f *Firefly) AwaitOutput(t testing.TB, text string) {
	t.Helper()
	AwaitThat(t, fmt.Sprintf("the Firefly client prints %.200q", text), func() bool { return strings.Contains(f.Output(), text) })
}

// compileFirefly returns the folder of the application's classes.
func compileFirefly(t testing.TB, jars string) string {
	t.Helper()
	classes := filepath.Join(Root(t), BuildFolder, "firefly")
	sources := Must(filepath.Glob(filepath.Join(Root(t), "e2e/peers/firefly/example/*.java")))(t)
	javac := filepath.Join(testserver.JDK(t, 21), "bin/javac")
	buildOnce(t, classes, exec.Command(javac, append([]string{"--release", "21", "-proc:none", "-cp", jars, "-d", classes}, sources...)...))
	return classes
}
