//go:build unix

package manual_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual"
	"github.com/hotaru/hotaru/shared/database"
)

// suffixes has the kind of source file for each language whose blocks are excerpts.
var suffixes = map[string]string{"go": ".go", "java": ".java", "xml": ".xml", "properties": ".properties"}

var comment = regexp.MustCompile(`(^|\s)# .*`)

// lines returns those that are not empty, without their layout.
func lines(text string) (all []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			all = append(all, strings.Join(words, " "))
		}
	}
	return all
}

// toCheck returns a page's blocks in some languages, without the lines that no test can run.
func toCheck(t *testing.T, page manual.Page, languages ...string) (blocks []manual.Block) {
	t.Helper()
	byHand := lines(read(t, "e2e/manual/testdata/by_hand.txt"))
	for _, block := range page.Blocks {
		kept := slices.DeleteFunc(slices.Collect(strings.Lines(block.Text)), func(line string) bool {
			command := strings.Join(strings.Fields(comment.ReplaceAllString(line, "")), " ")
			return slices.Contains(byHand, command) || block.Language == "sh" && (command == "" || ownTool.MatchString(command))
		})
		block.Text = strings.Join(kept, "")
		if block.Text != "" && slices.Contains(languages, block.Language) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func TestEachBlockIsOfAKindThatIsCheckedAndNoExceptionIsStale(t *testing.T) {
	var shown []string
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			shown = append(shown, lines(comment.ReplaceAllString(block.Text, ""))...)
			// A block with no language is a drawing, or what a program prints.
			if suffixes[block.Language] == "" && !slices.Contains([]string{"sh", "yaml", "json", ""}, block.Language) {
				t.Errorf("%s: nothing checks a block of %s", block.Section, block.Language)
			}
		}
	}
	for _, line := range lines(comment.ReplaceAllString(read(t, "e2e/manual/testdata/by_hand.txt"), "")) {
		if !slices.Contains(shown, line) {
			t.Errorf("by_hand.txt has a line that the manual lacks: %s", line)
		}
	}
}

func TestCodeIsAnExcerptOfASourceThatIsCompiled(t *testing.T) {
	sources, checkout := map[string]*strings.Builder{}, os.DirFS(harness.Root(t))
	for _, suffix := range suffixes {
		sources[suffix] = &strings.Builder{}
	}
	err := fs.WalkDir(checkout, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if file.IsDir() && slices.Contains([]string{".git", "bin", "dist", "target", "testdata"}, file.Name()) && name != "e2e/install/testdata" {
			return fs.SkipDir
		}
		if all := sources[path.Ext(name)]; all != nil && !file.IsDir() {
			all.WriteString("\n" + strings.Join(lines(read(t, name)), "\n") + "\n")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range manual.Pages(t) {
		for language, suffix := range suffixes {
			for _, block := range toCheck(t, page, language) {
				if !strings.Contains(sources[suffix].String(), "\n"+strings.Join(lines(block.Text), "\n")+"\n") {
					t.Errorf("%s: no %s file has\n%s", block.Section, suffix, block.Text)
				}
			}
		}
	}
}

var (
	jobFile     = regexp.MustCompile(`(?m)^jobs:`)
	agentConfig = regexp.MustCompile(`(?m)^(handlers|scripts):`)
)

func TestYAMLIsAppliedOrTakenByTheAgent(t *testing.T) {
	t.Parallel()
	server, _ := harness.ServePlain(t, database.Config{DataDir: t.TempDir()})
	env := []string{"HOTARU_URL=" + server.API.URL, "HOTARU_TOKEN=" + server.API.Token, "HOTARU_INTEGRATION_KEY=" + server.Key, "BILLING_TOKEN=any"}
	for _, page := range manual.Pages(t) {
		for _, block := range toCheck(t, page, "yaml") {
			text, command := block.Text, []string{"apply", "-f"}
			switch {
			case agentConfig.MatchString(text):
				command = []string{"agent", "--check", "--allow-scripts", "-c"}
				if !strings.Contains(text, "\nexecutor:") {
					text += "executor: any\n"
				}
			case !jobFile.MatchString(text):
				text += "id: some.fields\nexecutor: any\nhandler: any\n"
			}
			if result := harness.RunCLI(t, env, "", append(command, write(t, t.TempDir(), "block.yaml", text))...); result.Code != 0 {
				t.Errorf("%s: %s", block.Section, result.Stderr)
			}
		}
	}
}

func TestJSONFitsItsType(t *testing.T) {
	types := map[string]any{
		"docs/guides/alerts.md#webhooks":        new(api.Notice),
		"docs/reference/api.md#errors":          new(api.Problem),
		"docs/reference/events.md#the-record":   new(event.Execution),
		"docs/reference/schedules.md#calendars": new(spec.Calendar),
	}
	for _, page := range manual.Pages(t) {
		for _, block := range toCheck(t, page, "json") {
			into := types[block.Section]
			delete(types, block.Section)
			if into == nil {
				into = new(any)
			}
			decoder := json.NewDecoder(strings.NewReader(block.Text))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(into); err != nil {
				t.Errorf("%s: %v", block.Section, err)
			}
		}
	}
	for section := range types {
		t.Errorf("%s has no JSON", section)
	}
}
