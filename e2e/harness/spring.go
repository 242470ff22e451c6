package harness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/testserver"
)

// The releases of Spring Boot on which the starter is tested.
const (
	Boot3 = "3.5.16"
	Boot4 = "4.2.0"
)

// What deployments/examples/billing-spring is known by.
const (
	SpringExecutor = "billing-executor"
	// SpringJob logs "made 25 bills" the first time that it runs for a day.
	SpringJob = "com.example.BillingJobs#billingHandler"
)

const springStarted = "Started BillingApplication"

// SpringExample is the example billing application, running.
type SpringExample struct {
	*Process
	// URL is that of its web server.
	URL string
}

// StartSpringExample starts the example on a release of Spring Boot, with more properties
// of the form name=value. It returns once the application has started and Hotaru has its jobs.
func (h *Hotaru) StartSpringExample(boot string, properties ...string) *SpringExample {
	h.t.Helper()
	example := h.LaunchSpringExample(boot, properties...)
	AwaitThat(h.t, "the Spring Boot example has started", func() bool {
		select {
		case <-example.exited:
			h.t.Fatal("the Spring Boot example has ended")
		default:
		}
		return strings.Contains(example.Output(), springStarted)
	})
	return example
}

// LaunchSpringExample is StartSpringExample without the wait, for a start that should fail.
func (h *Hotaru) LaunchSpringExample(boot string, properties ...string) *SpringExample {
	h.t.Helper()
	address := testserver.FreeAddr(h.t)
	_, port, _ := strings.Cut(address, ":")
	args := []string{"-jar", springExampleJar(h.t, boot)}
	for _, property := range slices.Concat(properties, []string{"server.port=" + port, fmt.Sprintf("hotaru.executor.startup-timeout=%ds", int(Patience.Seconds()))}) {
		args = append(args, "--"+property)
	}
	env := []string{"HOTARU_GATEWAYS=" + strings.Join(h.Gateways, ","), "HOTARU_INTEGRATION_KEY=" + h.Key}
	return &SpringExample{Process: Start(h.t, "billing-spring-"+boot, env, Java(h.t, oldestJava, args...)...), URL: "http://" + address}
}

// springExampleJar builds the example as a user would: against the starter in the local repository.
func springExampleJar(t testing.TB, boot string) string {
	t.Helper()
	InstallJava(t)
	folder := Maven(t, oldestJava, "deployments/examples/billing-spring", "package", "-Dboot.version="+boot)
	return filepath.Join(folder, "target", boot, "billing.jar")
}
