package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/console/chinese"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

//go:generate go run ../../genlocale ../../../..

// catalogue is the console's own Chinese, by the English.
type catalogue struct {
	// Phrases are formats. A count picks from "one|several" in English.
	Phrases map[string]string `json:"phrases"`
	// Words are the values that the API has, such as states, which English shows as they are.
	Words map[string]string `json:"words"`
}

// locale is the console in one language.
type locale struct {
	catalogue
	translate func(string) string
	templates *template.Template
}

var locales = map[string]func() *locale{
	"en": sync.OnceValue(func() *locale { return newLocale(catalogue{}, strings.Clone) }),
	"zh": sync.OnceValue(func() *locale {
		var zh catalogue
		data, _ := files.ReadFile("zh.json")
		if err := json.Unmarshal(data, &zh); err != nil {
			panic(fmt.Errorf("zh.json: %w", err))
		}
		return newLocale(zh, chinese.Translate)
	}),
}

func newLocale(c catalogue, translate func(string) string) *locale {
	t := &locale{catalogue: c, translate: translate}
	t.templates = template.Must(template.New("").Funcs(templateFuncs(t)).ParseFS(files, "templates/*.html"))
	return t
}

func (t *locale) phrase(english string, args ...any) string {
	format := cmp.Or(t.Phrases[english], english)
	if one, several, counts := strings.Cut(format, "|"); counts {
		format = several
		if fmt.Sprint(args[0]) == "1" {
			format = one
		}
	}
	return fmt.Sprintf(format, args...)
}

func (t *locale) word(value any) string { return cmp.Or(t.Words[fmt.Sprint(value)], fmt.Sprint(value)) }

func (r *request) locale() *locale { return locales[r.Language]() }

// T returns a phrase of the console. english must be a literal, so that a test can find it.
func (r *request) T(english string, args ...any) string { return r.locale().phrase(english, args...) }

// translate returns what a service has written, in the user's language.
func (r *request) translate(english string) string { return r.locale().translate(english) }

// Describe returns a schedule as a sentence.
func (r *request) Describe(doc spec.Schedule) string {
	s, err := schedule.Compile(doc, r.Now(), r.zoneData())
	if err != nil {
		return ""
	}
	return calendar.Describe(s, doc.Calendar).Text
}
