package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/testserver"
)

// oldestJava is the oldest release that the libraries support.
const oldestJava = 17

// quickStart trades a JVM's peak speed for the time that it takes to start.
var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"}

// Maven runs Maven in a folder, with a JDK of that release or later, and returns the folder's whole
// path. A relative one is in the checkout. The same command is run only once in a run of the tests,
// and one at a time, since they share the local repository.
func Maven(t testing.TB, release int, folder string, args ...string) string {
	t.Helper()
	maven, jdk := testserver.Maven(t), testserver.JDK(t, release)
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(Root(t), folder)
	}
	cmd := exec.Command(maven, append([]string{"--batch-mode", "--quiet"}, args...)...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "JAVA_HOME="+jdk, "MAVEN_OPTS="+strings.Join(quickStart, " ")+" "+os.Getenv("MAVEN_OPTS"))
	buildOnce(t, "maven", cmd)
	return folder
}

// InstallJava puts the Java libraries into the local Maven repository, as `make install-java` does.
// No test may install them in another way, which would rewrite jars that other tests are running on.
func InstallJava(t testing.TB) {
	t.Helper()
	Maven(t, oldestJava, "contracts/java", "install", "-Dmaven.test.skip")
}

// Java returns the command line, for Start, of a JVM of that release or later.
func Java(t testing.TB, release int, args ...string) []string {
	t.Helper()
	return slices.Concat([]string{filepath.Join(testserver.JDK(t, release), "bin/java")}, quickStart, args)
}
