package testserver

import (
	"os/exec"
	"path/filepath"
	"testing"
)

var chromiumInstallation = installation{name: "chromium", program: "chromium"}

// Chromium returns the path of the browser. Google Chrome will do.
func Chromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil && !testing.Short() {
			return path
		}
	}
	return filepath.Join(chromiumInstallation.require(t), chromiumInstallation.program)
}
