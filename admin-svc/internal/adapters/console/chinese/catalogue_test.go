package chinese

import (
	"cmp"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
)

// literals returns a pattern's English outside its holes.
func (p *pattern) literals() []string {
	literals := []string{p.opening}
	for _, h := range p.holes {
		literals = append(literals, h.then)
	}
	return literals
}

func (p *pattern) String() string { return strings.Join(p.literals(), "{}") }

func eachFile(t *testing.T, visit func(name, content string)) {
	t.Helper()
	names, err := fs.Glob(files, "catalogue/*.txt")
	if err != nil || len(names) == 0 {
		t.Fatalf("found %v: %v", names, err)
	}
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		visit(name, string(data))
	}
}

func TestEachLineOfEnglishHasOneOfChinese(t *testing.T) {
	known := regexp.MustCompile(`(?m)^(#.*|\[[a-z ]+\]|[^\t\n#].*\n\t.+|)\n`)
	eachFile(t, func(name, content string) {
		if stray := known.ReplaceAllString(content, ""); stray != "" {
			t.Errorf("%s has stray lines:\n%s", name, stray)
		}
	})
}

func TestEachHoleIsOfAKnownKindAndIsWrittenOnce(t *testing.T) {
	for section, patterns := range embedded() {
		for _, p := range patterns {
			var want, got []int
			for i, h := range p.holes {
				want = append(want, i+1)
				if (verbatim[h.kind] == nil) == (embedded()[h.kind] == nil) {
					t.Errorf("[%s] %s: {%s} must be either verbatim or a section", section, p, h.kind)
				}
			}
			for _, part := range p.chinese {
				if part.hole > 0 {
					got = append(got, part.hole)
				}
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("[%s] %s: the Chinese has the holes %v, want %v", section, p, got, want)
			}
		}
	}
}

// example fills a pattern's holes, and returns it in both languages.
func example(p *pattern) (english, chinese string) {
	samples := map[string]string{
		"text": "some text (%d)", "name": "my name %d", "word": "w%d", "number": "2%d", "quoted": `"a \" b %d"`, "time": "2030-01-0%d 02:00:00 UTC",
	}
	english = p.opening
	var values []string
	for i, h := range p.holes {
		inner := fmt.Sprintf(samples[h.kind], i+1)
		value := inner
		if patterns := embedded()[h.kind]; patterns != nil {
			// The plainest cannot lead back to p.
			inner, value = example(slices.MinFunc(patterns, func(a, b *pattern) int { return cmp.Or(nesting(a)-nesting(b), a.weight-b.weight) }))
		}
		english, values = english+inner+h.then, append(values, value)
	}
	return english, p.write(values)
}

func nesting(p *pattern) (sections int) {
	for _, h := range p.holes {
		if verbatim[h.kind] == nil {
			sections++
		}
	}
	return sections
}

func TestNoPatternIsHiddenByAnother(t *testing.T) {
	for section, patterns := range embedded() {
		for _, p := range patterns {
			english, want := example(p)
			m := matcher{catalogue: embedded(), steps: baseSteps}
			got, _ := m.translate(section, english)
			if slices.Contains([]string{"sentence", "message", "detail", "cause"}, section) {
				got = Translate(english)
			}
			if got != want {
				t.Errorf("[%s] %s\n got: %s\nwant: %s", section, english, got, want)
			}
		}
	}
}

// The scheduler's and the gateway's sentences cannot be produced here, as services do not import each other.
func TestThePatternsEnglishIsStillInTheSource(t *testing.T) {
	phrases := phrasesInSource(t)
	eachFile(t, func(name, content string) {
		if name == "catalogue/words.txt" {
			return
		}
		sections := catalogue{}
		sections.read(content)
		for _, patterns := range sections {
			for _, p := range patterns {
				for _, literal := range p.literals() {
					if !isMadeOf(phrases, wordsOf(literal)) {
						t.Errorf("%s: %s: the source no longer says %q", name, p, literal)
					}
				}
			}
		}
	})
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isMadeOf wants whole phrases, so that words added to the end of one are noticed too.
func isMadeOf(phrases map[string]bool, words []string) bool {
	for n := len(words); n > 0; n-- {
		if phrases[strings.Join(words[:n], " ")] && isMadeOf(phrases, words[n:]) {
			return true
		}
	}
	return len(words) == 0
}

// phrasesInSource returns the words of each string in the product, cut at its formatting verbs and between its sentences.
func phrasesInSource(t *testing.T) map[string]bool {
	t.Helper()
	const root = "../../../../.."
	cut, phrases := regexp.MustCompile(`%[-+.*\d\[\]]*[a-zA-Z]|\. `), map[string]bool{}
	read := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			if text, err := strconv.Unquote(literal); err == nil {
				for _, phrase := range cut.Split(text, -1) {
					phrases[strings.Join(wordsOf(phrase), " ")] = true
				}
			}
		}
		return err
	}
	for _, module := range []string{"admin-svc", "contracts", "gateway-svc", "scheduler-svc", "shared"} {
		if err := filepath.WalkDir(filepath.Join(root, module), read); err != nil {
			t.Fatal(err)
		}
	}
	return phrases
}
