//go:build unix

package install_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
)

// user is someone who has just cloned Hotaru. What they install or set stays in their home.
type user struct {
	t           *testing.T
	home, clone string
	env         []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs the real programs, and -short is set")
	}
	home := t.TempDir()
	u := &user{t: t, home: home, clone: filepath.Join(home, "hotaru")}
	u.env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasPrefix(name, "HOTARU_") || strings.HasPrefix(name, "GIT_") && !strings.HasPrefix(name, "GIT_SSL_") || name == "MAKEFLAGS"
	})
	modules := filepath.Join(home, "modules")
	ours := []string{owner, "cache/download/" + owner, "cache/vcs"}
	if err := linkAllBut(ours, strings.TrimSpace(u.run(home, "go env GOMODCACHE")), modules); err != nil {
		t.Fatal(err)
	}
	settings := filepath.Join(home, "gitconfig")
	if err := os.WriteFile(settings, []byte("[user]\nname = A stranger\nemail = stranger@example.com\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env,
		"GIT_CONFIG_GLOBAL="+settings, "GIT_ALLOW_PROTOCOL=file", "GOBIN="+filepath.Join(home, "bin"), "GOMODCACHE="+modules,
		// With these, the build cache has every other package from harness.PlainProgram.
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw",
		// The same tree is the same commit, and so the same version to the build cache.
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
	if name := u.run(home, "git config --global user.name || true"); name != "A stranger\n" {
		t.Fatal("needs git 2.32 or later, or the README's commands would change your own settings")
	}
	u.run(home, `
		git init --quiet --bare origin.git
		git --git-dir=origin.git --work-tree="$1" add --all
		git --git-dir=origin.git --work-tree="$1" commit --quiet --message "The working tree"
		git clone --quiet origin.git hotaru`, harness.Root(t))
	return u
}

// run has a shell run a script in a folder, and returns its standard output.
func (u *user) run(folder, script string, args ...string) string {
	u.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(u.t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = folder, u.env, &stderr
	output, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%s\n%v\n%s%s", script, err, output, &stderr)
	}
	return string(output)
}

// linkAllBut makes a folder that shares what another holds, except for some paths within.
// A module cache made so downloads nothing again, and neither has nor leaves a copy of Hotaru.
func linkAllBut(hidden []string, from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = os.Mkdir(to, 0o755)
	for _, entry := range entries {
		var within []string
		for _, path := range hidden {
			if rest, found := strings.CutPrefix(path, entry.Name()+"/"); found {
				within = append(within, rest)
			}
		}
		source, link := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if within != nil {
			err = errors.Join(err, linkAllBut(within, source, link))
		} else if !slices.Contains(hidden, entry.Name()) {
			err = errors.Join(err, os.Symlink(source, link))
		}
	}
	return err
}
