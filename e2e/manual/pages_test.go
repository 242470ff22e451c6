//go:build unix

package manual_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func read(t *testing.T, name string) string {
	t.Helper()
	return string(harness.Must(os.ReadFile(filepath.Join(harness.Root(t), name)))(t))
}

func exists(t *testing.T, name string) bool {
	_, err := os.Stat(filepath.Join(harness.Root(t), name))
	return err == nil
}

func TestTheReadmesFiguresAreThoseOfThePerformancePage(t *testing.T) {
	_, section, _ := strings.Cut(read(t, "README.md"), "\n## Figures\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := regexp.MustCompile(`(?m)^\|.*\| ([\d.]+) \| ?([\d.]*) \|$`).FindAllStringSubmatch(section, -1)
	if len(rows) == 0 {
		t.Fatal("the README has no figures")
	}
	page := read(t, "docs/performance.md")
	for _, row := range rows {
		// A figure beside River's stands in that system's row, and one that is alone in a row of its own.
		sources := map[string]string{`[^|]*`: row[1]}
		if row[2] != "" {
			sources = map[string]string{`Hotaru, PostgreSQL`: row[1], `River[^|]*`: row[2]}
		}
		for label, figure := range sources {
			if !regexp.MustCompile(`(?m)^\| ` + label + ` (\|.*)?\| ` + regexp.QuoteMeta(figure) + ` \|`).MatchString(page) {
				t.Errorf("docs/performance.md has no %s in a row of %s", figure, label)
			}
		}
	}
}

func TestTheChineseReadmeHasTheSameCodeFiguresAndLinks(t *testing.T) {
	figure := regexp.MustCompile(`\| [\d.]+ `)
	facts := func(name string) []string {
		page := manual.Read(t, name)
		all := figure.FindAllString(read(t, name), -1)
		for _, block := range page.Blocks {
			all = append(all, lines(comment.ReplaceAllString(block.Text, ""))...)
		}
		// The first link leads to the other language.
		for _, link := range page.Links[1:] {
			all = append(all, path.Join(path.Dir(name), link))
		}
		return all
	}
	english, chinese := facts("README.md"), facts("docs/README.zh.md")
	if !slices.Equal(english, chinese) {
		t.Errorf("README.md has\n%q\nand docs/README.zh.md has\n%q", english, chinese)
	}
}

var (
	// ownTool matches make and go test, which a test cannot run without running itself.
	ownTool     = regexp.MustCompile(`^(?:\w+=\S+ )*(?:make|go test) `)
	makeTarget  = regexp.MustCompile(`\bmake ([a-z-]+)`)
	packagePath = regexp.MustCompile(`[ =]\./([\w/-]+)`)
)

func TestTheTargetsAndPackagesThatAreNamedExist(t *testing.T) {
	makefile := read(t, "Makefile")
	for _, page := range manual.Pages(t) {
		commands := page.Spans
		for _, block := range page.Blocks {
			commands = append(commands, lines(block.Text)...)
		}
		for _, command := range commands {
			if !ownTool.MatchString(command) {
				continue
			}
			for _, target := range makeTarget.FindAllStringSubmatch(comment.ReplaceAllString(command, ""), -1) {
				if !strings.Contains(makefile, "\n"+target[1]+":") {
					t.Errorf("%s: %s: no such target", page.Path, command)
				}
			}
			for _, folder := range packagePath.FindAllStringSubmatch(command, -1) {
				if !exists(t, folder[1]) {
					t.Errorf("%s: %s: no such package", page.Path, command)
				}
			}
		}
	}
}

var (
	commandWords = regexp.MustCompile(`^(hotaru )?([a-z][a-z-]*(?: [a-z][a-z-]*)*)(?: |$)`)
	flagName     = regexp.MustCompile(`--[a-z][a-z-]+`)
)

// Commands within sentences and tables have placeholders, so they are only held against the help.
func TestTheCommandsAndFlagsThatAreNamedExist(t *testing.T) {
	t.Parallel()
	helps := map[string]harness.Result{}
	help := func(words string) harness.Result {
		if _, asked := helps[words]; !asked {
			helps[words] = harness.RunCLI(t, nil, "", append(strings.Fields(words), "--help")...)
		}
		return helps[words]
	}
	for _, page := range manual.Pages(t) {
		if page.Path == "docs/reference/commands.md" {
			continue // It is generated from the help.
		}
		for _, span := range page.Spans {
			match, flags := commandWords.FindStringSubmatch(span), flagName.FindAllString(span, -1)
			if match == nil {
				continue
			}
			// A table may leave "hotaru" out.
			first, _, _ := strings.Cut(match[2], " ")
			if match[1] == "" && (len(flags) == 0 || first == "hotaru" || !strings.Contains(help("").Stdout, "\n  "+first+" ")) {
				continue
			}
			shown := help(match[2])
			if shown.Code != 0 {
				t.Errorf("%s: %s: %s", page.Path, span, shown.Stderr)
			}
			for _, flag := range flags {
				// A group's help leaves out the flags of its default command.
				if !strings.Contains(shown.Stdout, flag) && strings.Contains(help(match[2]+" "+flag).Stderr, "unknown flag") {
					t.Errorf("%s: %s: there is no %s", page.Path, span, flag)
				}
			}
		}
	}
}
