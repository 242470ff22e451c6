//go:build unix

package deploy_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/hotaru/hotaru/e2e/harness"
)

// dockerfile has the arguments of each instruction, by keyword, of all stages.
type dockerfile map[string][]string

func readDockerfile(t *testing.T, program string) dockerfile {
	t.Helper()
	file := dockerfile{}
	for line := range strings.Lines(strings.ReplaceAll(read(t, "deployments/docker", program+".Dockerfile"), "\\\n", " ")) {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
			file[words[0]] = append(file[words[0]], strings.Join(words[1:], " "))
		}
	}
	return file
}

func (d dockerfile) all(keyword string) string { return strings.Join(d[keyword], " ") }

// image returns a container that adds nothing to a program's image.
func image(t *testing.T, where, program string) container {
	t.Helper()
	if programs[program] == "" {
		t.Fatalf("%s runs %q, which is not one of the programs", where, program)
	}
	c := container{where: where, program: program, env: map[string]string{}}
	for pair := range strings.FieldsSeq(readDockerfile(t, program).all("ENV")) {
		name, value, _ := strings.Cut(pair, "=")
		c.env[name] = value
	}
	return c
}

var healthCheck = regexp.MustCompile(`CMD wget .* "http://127\.0\.0\.1:\$\{(\w+)##\*:\}(/\w+)"$`)

func images(t *testing.T) (all []container) {
	t.Helper()
	for program := range programs {
		c := image(t, program+".Dockerfile", program)
		check := healthCheck.FindStringSubmatch(readDockerfile(t, program).all("HEALTHCHECK"))
		if check == nil {
			t.Fatalf("%s has no health check with wget", c.where)
		}
		c.probes = []probe{{port: portOf(c.env[check[1]]), path: check[2]}}
		all = append(all, c)
	}
	return all
}

func TestImagesOpenTheProgramsOwnPortsAndAreNotRoot(t *testing.T) {
	for _, c := range images(t) {
		file, settings := readDockerfile(t, c.program), settingsOf(t, c.program)
		c.checkKnown(t, settings)
		if user := file.all("USER"); !regexp.MustCompile(`^[1-9]\d*:[1-9]\d*$`).MatchString(user) {
			t.Errorf("%s: the user is %q, want numbers other than root's", c.where, user)
		}
		for variable, s := range settings {
			// The default is on loopback, which nothing outside a container reaches.
			if want := ":" + portOf(s.value); strings.HasSuffix(variable, "_ADDR") && want != ":" && c.env[variable] != want {
				t.Errorf("%s: %s is %q, want %q", c.where, variable, c.env[variable], want)
			}
		}
		if exposed, want := strings.Fields(file.all("EXPOSE")), slices.Sorted(maps.Keys(c.listeners())); !slices.Equal(exposed, want) {
			t.Errorf("%s exposes %v, but listens on %v", c.where, exposed, want)
		}
	}
}

func TestEachDockerfileBuildsItsEntrypointFromTheBuildContext(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the real programs, and -short is set")
	}
	folder := buildContext(t)
	goVersion := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, "go.work"))[1]
	for program := range programs {
		file := readDockerfile(t, program)
		if !strings.Contains(file["FROM"][0], " golang:"+goVersion+"-") {
			t.Errorf("%s is built on %q, but go.work asks for Go %s", program, file["FROM"][0], goVersion)
		}
		build := exec.Command("sh", "-c", regexp.MustCompile(`--mount=\S+`).ReplaceAllString(file["RUN"][0], ""))
		build.Dir, build.Env = folder, append(os.Environ(), "GOWORK=", "TARGETOS="+runtime.GOOS, "TARGETARCH="+runtime.GOARCH,
			// Without -trimpath the folder is part of each key in Go's cache, and every run would compile everything.
			"GOFLAGS="+os.Getenv("GOFLAGS")+" -trimpath '-ldflags=-s -w'")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", build, err, output)
		}
		copied := strings.TrimPrefix(strings.Fields(file["COPY"][1])[1], file.all("WORKDIR"))
		if entrypoint := file.all("ENTRYPOINT"); entrypoint != `["`+filepath.Base(copied)+`"]` {
			t.Errorf("%s: the entrypoint is %s, but the image has %s", program, entrypoint, copied)
		}
		args := append(strings.Fields(strings.Trim(file.all("CMD"), `["]`)), "--help")
		if help, err := exec.Command(filepath.Join(folder, copied), args...).CombinedOutput(); err != nil || !strings.HasPrefix(string(help), "Usage: "+program) {
			t.Errorf("%s %v: %v\n%s", copied, args, err, help)
		}
	}
}

// buildContext copies what .dockerignore lets through.
func buildContext(t *testing.T) string {
	t.Helper()
	patterns := harness.Must(ignorefile.ReadAll(strings.NewReader(read(t, ".dockerignore"))))(t)
	matcher, folder := harness.Must(patternmatcher.New(patterns))(t), t.TempDir()
	if !harness.Must(matcher.MatchesOrParentMatches("deployments/compose/.env"))(t) {
		t.Error("Compose's secrets would be in the build context")
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == ".git" && entry.IsDir():
			return fs.SkipDir
		case err != nil || entry.IsDir() || harness.Must(matcher.MatchesOrParentMatches(path))(t):
			return err
		}
		if err := os.MkdirAll(filepath.Join(folder, filepath.Dir(path)), 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(folder, path), []byte(read(t, path)), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
	return folder
}
