//go:build unix

// Package install_test installs Hotaru in each way that the manual gives, with the
// manual's own commands, from a git repository that holds the working tree.
package install_test

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/release"
	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	owner    = "github.com/hotaru"
	platform = runtime.GOOS + "/" + runtime.GOARCH
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestGoInstallAndGoGetGiveAServerAndAServiceThatRunAJob(t *testing.T) {
	t.Parallel()
	user := newUser(t)
	user.run(user.clone, manual.Snippet(t, manual.InstallCommand, "sh"))
	hotaru := user.serve(filepath.Join(user.home, "bin/hotaru"))
	expectTheLibrariesThatAreTested(t, hotaru.program)

	module := copyOf(t, "testdata/go")
	build, start, _ := strings.Cut(manual.Snippet(t, manual.InstallLibrary, "sh"), "HOTARU_INTEGRATION_KEY=… ")
	user.run(module, "export GOPRIVATE="+owner+"\n"+build)
	service := harness.Start(t, "billing", hotaru.executorSettings(), filepath.Join(module, strings.TrimSpace(start)))

	hotaru.expectToBill(service, "billing.generateBills:daily")
}

func TestTheUnpackedArchiveRunsAJobOfANewMavenProject(t *testing.T) {
	t.Parallel()
	user, top := newUser(t), "hotaru_"+release.Version+"_"+runtime.GOOS+"_"+runtime.GOARCH
	forThisHost := strings.NewReplacer("linux/amd64", platform, "linux_amd64", runtime.GOOS+"_"+runtime.GOARCH)
	user.run(user.clone, forThisHost.Replace(manual.Snippet(t, manual.InstallArchive, "sh")))
	unpacked := filepath.Join(user.home, top)
	if err := os.Rename(filepath.Join(user.clone, "dist", top), unpacked); err != nil {
		t.Fatal(err)
	}
	user.run(unpacked, "./scheduler-svc --help; ./gateway-svc --help; ./admin-svc --help; test -s README.md; test -s docs/migration/README.md")
	hotaru := user.serve(filepath.Join(unpacked, "hotaru"))

	harness.InstallJava(t)
	project := harness.Maven(t, 17, copyOf(t, "testdata/maven"), "package")
	service := harness.Start(t, "billing", hotaru.executorSettings(),
		harness.Java(t, 17, "-jar", filepath.Join(project, "target/billing-1.0.0.jar"), "--hotaru.executor.gateways="+hotaru.gateway)...)

	hotaru.expectToBill(service, "com.example.BillingJobs#billingHandler")
	hotaru.awaitJob("billing.daily")
	hotaru.command("plan --exit-code -f - <<'END'\n" + manual.Snippet(t, "docs/migration/scheduled.md#steps", "yaml") + "END")
}

func TestTheChangelogAndTheJavaLibrariesHaveTheReleasesVersion(t *testing.T) {
	for file, want := range map[string]string{
		"CHANGELOG.md":           "\n## " + release.Version + "\n",
		"contracts/java/pom.xml": "hotaru-parent</artifactId>\n  <version>" + release.Version + "<",
	} {
		if text := harness.Must(os.ReadFile(filepath.Join(harness.Root(t), file)))(t); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
}

// go install does not read go.work, where another module may have raised a library's version.
func expectTheLibrariesThatAreTested(t *testing.T, program string) {
	t.Helper()
	tested := map[string]string{}
	for _, library := range harness.Must(buildinfo.ReadFile(harness.PlainProgram(t, harness.HotaruProgram)))(t).Deps {
		tested[library.Path] = library.Version
	}
	for _, library := range harness.Must(buildinfo.ReadFile(program))(t).Deps {
		if !strings.HasPrefix(library.Path, owner) && library.Version != tested[library.Path] {
			t.Errorf("go install takes %s %s, but the tests run on %s: require that in deployments/go.mod", library.Path, library.Version, tested[library.Path])
		}
	}
}

func copyOf(t *testing.T, folder string) string {
	t.Helper()
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	return copied
}

// installed is a `hotaru serve` that a user has started with no setting but its ports.
type installed struct {
	*user
	program, gateway, key string
	api                   *client.Client
}

// serve checks that the program is of the user's commit, starts it, and logs in with the password that it shows.
func (u *user) serve(program string) *installed {
	u.t.Helper()
	commit := strings.TrimSpace(u.run(u.clone, "git rev-parse --short=12 HEAD"))
	want := strings.Join([]string{"hotaru", release.Version, commit, runtime.Version(), platform, "tzdata-" + tzdb.BuiltIn().Release}, " ") + "\n"
	if got := u.run(u.home, "'"+program+"' version"); got != want {
		u.t.Errorf("the version is %q, want %q", got, want)
	}

	address := testserver.FreeAddr(u.t)
	h := &installed{user: u, program: program, gateway: testserver.FreeAddr(u.t), api: &client.Client{URL: "http://" + address}}
	server := harness.Start(u.t, "serve", []string{"HOTARU_API_ADDR=" + address, "HOTARU_GATEWAY_ADDR=" + h.gateway},
		"sh", "-c", `cd "$0" && exec "$1" serve`, u.home, program)
	harness.Await(u.t, func() error { return h.api.Ready(u.t.Context()) })
	shown := func(label string) string {
		_, rest, _ := strings.Cut(server.Output(), label)
		secret, _, _ := strings.Cut(rest, "\n")
		return secret
	}
	h.key = shown("integration key: ")
	h.api.Token = harness.Must(h.api.Login(u.t.Context(), "admin", shown("user admin: ")))(u.t).Token
	return h
}

func (h *installed) executorSettings() []string {
	return []string{"HOTARU_GATEWAYS=" + h.gateway, "HOTARU_INTEGRATION_KEY=" + h.key}
}

func (h *installed) command(arguments string) string {
	h.t.Helper()
	return h.run(h.home, "HOTARU_URL="+h.api.URL+" HOTARU_TOKEN="+h.api.Token+" '"+h.program+"' "+arguments)
}

func (h *installed) awaitJob(id string) {
	h.t.Helper()
	harness.Await(h.t, func() error {
		_, err := h.api.Job(h.t.Context(), id)
		return err
	})
}

// expectToBill runs the job that a service has declared, and finds the day in what its handler printed.
func (h *installed) expectToBill(service *harness.Process, job string) {
	h.t.Helper()
	h.awaitJob(job)
	// In the job's zone it is the 2nd by then.
	if output := h.command("trigger '" + job + "' --for 2026-03-01T18:00:00Z --wait"); !strings.Contains(output, string(api.Succeeded)) {
		h.t.Errorf("the trigger printed %s", output)
	}
	if !strings.Contains(service.Output(), "billed 2026-03-01 under "+job) {
		h.t.Errorf("the handler of %s has not billed the day", job)
	}
}
