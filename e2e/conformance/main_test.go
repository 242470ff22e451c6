package conformance_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// duties are cases by name. Each is run against every library.
type duties map[string]func(t *testing.T, p *program)

func TestConformance(t *testing.T) {
	for name, build := range map[string]func(*testing.T) []string{"go": goSubject, "java": javaSubject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startProgram(t, build(t))
			// The slow cases only wait, so they are not held to -parallel. But if all began
			// together, a cold JVM would miss its own deadlines.
			var cases sync.WaitGroup
			turns := make(chan struct{}, 4)
			for _, group := range []duties{sessions, headway, attempts, shutdown, declarations, logs, outcomes, queueing, holds, security} {
				for name, check := range group {
					turns <- struct{}{}
					giveWay := sync.OnceFunc(func() { <-turns })
					time.AfterFunc(time.Second, giveWay)
					cases.Go(func() {
						defer giveWay()
						t.Run(name, func(t *testing.T) { check(t, p) })
					})
				}
			}
			cases.Wait()
		})
	}
}

func goSubject(t *testing.T) []string {
	return []string{harness.Program(t, "e2e/conformance/subjects/go")}
}

func javaSubject(t *testing.T) []string {
	const release = 17
	harness.InstallJava(t)
	target := filepath.Join(harness.Maven(t, release, "e2e/conformance/subjects/java", "compile"), "target")
	libraries := harness.Must(os.ReadFile(filepath.Join(target, "classpath")))(t)
	// Java 17 takes its default charset from the host, and the library must not rely on it.
	return harness.Java(t, release, "-Dfile.encoding=US-ASCII",
		"-cp", filepath.Join(target, "classes")+string(os.PathListSeparator)+string(libraries), "conformance.Subject")
}
