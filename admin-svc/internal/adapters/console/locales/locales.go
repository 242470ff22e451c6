// Package locales has the console's catalogue for each language, and says its phrases and the services' messages in one.
//
// `go generate` writes en.json from the source. zh.json is written by hand, under the same keys, and tests keep it complete.
// Only the formats of a catalogue are ever used as formats. What a catalogue lacks is shown in English.
package locales

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/message/catalog"
	"golang.org/x/text/number"

	"github.com/hotaru/hotaru/shared/domain/text"
)

//go:generate go run ../../../genlocale ../../../../..

//go:embed *.json
var files embed.FS

// The sections of a file share one catalog.Catalog, so each prefixes its keys.
const messageKey, phraseKey, pluralKey = "message:", "phrase:", "plural:"

// file is the catalogue of one language.
type file struct {
	// Messages has a format for each code. In a translation every argument is a string.
	Messages map[string]string `json:"messages"`
	// Phrases has the console's own formats, by their English.
	Phrases map[string]string `json:"phrases"`
	// Plurals has the phrases that depend on a count, by their English plural and then by CLDR's forms, such as one and other.
	Plurals map[string]map[string]string `json:"plurals"`
	// Words has values of the API, such as states. English has none, since it shows them as they are.
	Words map[string]string `json:"words"`
}

// Locale is one language. It is safe for concurrent use.
type Locale struct {
	printer *message.Printer
	// argCounts has how many arguments each translated code needs.
	argCounts map[string]int
	words     map[string]string
}

func readFile(name string) (f file, err error) {
	data, err := files.ReadFile(name + ".json")
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	return f, err
}

// Load returns the locale of a language that has a catalogue: en or zh.
func Load(name string) (*Locale, error) {
	f, err := readFile(name)
	if err != nil {
		return nil, fmt.Errorf("read the catalogue %s: %w", name, err)
	}
	return newLocale(language.Make(name), f)
}

func newLocale(tag language.Tag, f file) (*Locale, error) {
	builder := catalog.NewBuilder()
	l := &Locale{printer: message.NewPrinter(tag, message.Catalog(builder)), argCounts: map[string]int{}, words: f.Words}
	var errs []error
	if tag != language.English { // A message comes with its English.
		for code, format := range f.Messages {
			errs = append(errs, builder.SetString(tag, messageKey+code, format))
			l.argCounts[code] = argCount(format)
		}
	}
	for english, format := range f.Phrases {
		errs = append(errs, builder.SetString(tag, phraseKey+english, format))
	}
	for english, forms := range f.Plurals {
		var cases []any
		for _, form := range slices.Sorted(maps.Keys(forms)) {
			if form != "other" {
				cases = append(cases, form, forms[form])
			}
		}
		cases = append(cases, "other", forms["other"]) // It matches every count, so it must be last.
		errs = append(errs, builder.Set(tag, pluralKey+english, plural.Selectf(1, "%d", cases...)))
	}
	return l, errors.Join(errs...)
}

// Phrase returns a phrase of the console. english must be a literal at the call, so that the generator finds it.
func (l *Locale) Phrase(english string, args ...any) string {
	return l.printer.Sprintf(message.Key(phraseKey+english, english), ungroup(args)...)
}

// Plural is Phrase for a phrase whose one argument is a count. The count has separators only if it is a number.Decimal.
func (l *Locale) Plural(_, englishPlural string, count any) string {
	return l.printer.Sprintf(message.Key(pluralKey+englishPlural, englishPlural), ungroup([]any{count})...)
}

// Word returns a value of the API, such as a state.
func (l *Locale) Word(value any) string { return cmp.Or(l.words[fmt.Sprint(value)], fmt.Sprint(value)) }

// Message returns what a service has said. A part of it that has no code, or an unknown one, stays in English.
func (l *Locale) Message(m text.Message) string {
	if m.Code == text.SentencesCode && len(m.Args) > 0 {
		return l.Sentences(m.Args...)
	}
	count, translated := l.argCounts[m.Code]
	if !translated || len(m.Args) < count {
		return m.Text
	}
	args := make([]any, count)
	for i := range args {
		args[i] = l.Message(m.Args[i])
	}
	return l.printer.Sprintf(messageKey+m.Code, args...)
}

// Sentences returns messages one after another, with a space between them unless Chinese punctuation parts them already.
func (l *Locale) Sentences(sentences ...text.Message) string {
	var all strings.Builder
	separator := ""
	for _, sentence := range sentences {
		said := l.Message(sentence)
		all.WriteString(separator + said)
		separator = " "
		if last, _ := utf8.DecodeLastRuneInString(said); said != sentence.Text && strings.ContainsRune("。？！", last) {
			separator = ""
		}
	}
	return all.String()
}

// ungrouped is an argument that is written as by package fmt. A message.Printer would write version 1234 as 1,234.
type ungrouped struct{ value any }

func ungroup(args []any) []any {
	wrapped := slices.Clone(args)
	for i, arg := range args {
		if _, grouped := arg.(number.Formatter); !grouped {
			wrapped[i] = ungrouped{arg}
		}
	}
	return wrapped
}

// Format implements fmt.Formatter.
func (u ungrouped) Format(state fmt.State, verb rune) {
	_, _ = fmt.Fprintf(state, fmt.FormatString(state, verb), u.value) // It writes to memory.
}

// PluralForm implements plural.Interface.
func (u ungrouped) PluralForm(tag language.Tag, _ int) (plural.Form, int) {
	count, _ := strconv.Atoi(fmt.Sprint(u.value)) // What is no count takes the form of 0.
	return plural.Cardinal.MatchPlural(tag, count, 0, 0, 0, 0), count
}
