package testserver

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

var (
	mavenInstallation = installation{name: "maven", program: "mvn"}
	javaRelease       = regexp.MustCompile(`JAVA_VERSION="(\d+)`)
)

// Maven returns the path of mvn.
func Maven(t testing.TB) string {
	t.Helper()
	return filepath.Join(mavenInstallation.require(t), mavenInstallation.program)
}

// JDK returns the home of the oldest JDK that is that release or later. It must agree with .ci/servers.sh.
func JDK(t testing.TB, release int) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a JDK, and -short is set")
	}
	oldest, found := 0, ""
	for _, pattern := range []string{
		os.Getenv("JAVA_HOME"), "/usr/lib/jvm/*", filepath.Join(serverCache(), "openjdk/lib/jvm"),
		"/Library/Java/JavaVirtualMachines/*/Contents/Home", "/opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
	} {
		homes, _ := filepath.Glob(pattern)
		for _, home := range homes {
			facts, _ := os.ReadFile(filepath.Join(home, "release"))
			if _, err := os.Stat(filepath.Join(home, "bin/javac")); err != nil || !javaRelease.Match(facts) {
				continue
			}
			if own, _ := strconv.Atoi(string(javaRelease.FindSubmatch(facts)[1])); own >= release && (found == "" || own < oldest) {
				oldest, found = own, home
			}
		}
	}
	if found == "" {
		skipOrFail(t, "needs a JDK %d or later; `make test` installs one", release)
	}
	return found
}
