package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// installation says how to find a kind of server. It must agree with
// .ci/servers.sh, which installs the missing ones.
type installation struct {
	// name is also the server's folder in the cache.
	name string
	// program is the file to look for; its companions lie beside it.
	program string
	// patterns match the folders off PATH where package managers put it.
	patterns []string
}

// require returns the folder with the server's programs, or ends the test.
func (i installation) require(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("needs %s, and -short is set", i.name)
	}
	dir, found := i.find()
	if !found {
		skipOrFail(t, "needs %s, but %s is neither on PATH nor in %v; `make test` installs it", i.name, i.program, i.places())
	}
	return dir
}

func skipOrFail(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

func (i installation) find() (dir string, found bool) {
	candidates := []string{i.program}
	for _, pattern := range i.places() {
		matches, _ := filepath.Glob(filepath.Join(pattern, i.program))
		slices.Reverse(matches) // the latest version first
		candidates = append(candidates, matches...)
	}
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil {
			return filepath.Dir(path), true
		}
	}
	return "", false
}

func (i installation) places() []string {
	return append(slices.Clone(i.patterns), filepath.Join(serverCache(), i.name, "bin"))
}

// serverCache is where servers from conda-forge are installed. Root's are
// outside its home, which the account that runs them cannot enter.
func serverCache() string {
	if os.Geteuid() == 0 {
		return "/var/cache/hotaru/servers"
	}
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "hotaru", "servers")
}
