package console

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func phrasesInUse(t *testing.T) map[string]bool {
	t.Helper()
	used := map[string]bool{}
	for pattern, call := range map[string]string{"*.go": `\.T\(`, "templates/*": `[{(]t `} {
		names, _ := fs.Glob(os.DirFS("."), pattern)
		for _, name := range names {
			source, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, found := range regexp.MustCompile(call+`("(?:[^"\\]|\\.)*")`).FindAllSubmatch(source, -1) {
				phrase, _ := strconv.Unquote(string(found[1]))
				used[phrase] = true
			}
		}
	}
	return used
}

func TestEveryPhraseHasChineseWithTheSameHoles(t *testing.T) {
	zh, verbs := locales["zh"]().Phrases, regexp.MustCompile(`%[.\d]*[a-z]`)
	used := phrasesInUse(t)
	for phrase := range used {
		one, _, _ := strings.Cut(phrase, "|")
		if zh[phrase] == "" || !slices.Equal(verbs.FindAllString(one, -1), verbs.FindAllString(zh[phrase], -1)) {
			t.Errorf("%q is %q in zh.json", phrase, zh[phrase])
		}
	}
	for phrase := range maps.Keys(zh) {
		if !used[phrase] {
			t.Errorf("%q is in zh.json, and not in use", phrase)
		}
	}
}

func TestEveryChoiceOfTheEditorHasChinese(t *testing.T) {
	for _, f := range requestIn("zh").jobFields(nil, nil) {
		for _, choice := range f.Options {
			if f.Kind == choiceField && choice.Label == choice.Value {
				t.Errorf("%s: %q", f.Name, choice.Label)
			}
		}
	}
}

func TestACountPicksSingularOrPlural(t *testing.T) {
	for count, want := range []string{"0 jobs", "1 job", "2 jobs"} {
		if got := requestIn("en").T("%d job|%d jobs", count); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
