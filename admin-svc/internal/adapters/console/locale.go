package console

import (
	"html/template"
	"sync"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/console/locales"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// locale is the console in one language.
type locale struct {
	*locales.Locale
	templates *template.Template
}

var localeByLanguage = map[string]func() *locale{"en": lazyLocale("en"), "zh": lazyLocale("zh")}

// lazyLocale loads a language at its first use. Its files are embedded, so it is tests that find an error in them.
func lazyLocale(language string) func() *locale {
	return sync.OnceValue(func() *locale {
		loaded, err := locales.Load(language)
		if err != nil {
			panic(err)
		}
		l := &locale{Locale: loaded}
		l.templates = template.Must(template.New("").Funcs(templateFuncs(l)).ParseFS(files, "templates/*.html"))
		return l
	})
}

// translate returns a sentence of the API, given with the code that stands beside it.
func (l *locale) translate(english string, coded api.Coded) string {
	return l.Message(text.FromView(english, coded))
}

func (r *request) locale() *locale { return localeByLanguage[r.Language]() }

// T returns a phrase of the console. english must be a literal, so that the generator of the catalogue finds it.
func (r *request) T(english string, args ...any) string { return r.locale().Phrase(english, args...) }

// translate returns a sentence of a fault, given with the code that stands beside it.
func (r *request) translate(english string, coded text.Coded) string {
	return r.locale().Message(text.Message{Text: english, Coded: coded})
}

// translateWarnings returns warnings in the user's language. A scheduler of 0.1.0 gives its own no codes.
func (r *request) translateWarnings(english []string, coded []api.Message) (warnings []string) {
	if len(coded) != len(english) {
		return english
	}
	for _, warning := range coded {
		warnings = append(warnings, r.locale().translate(warning.Text, warning.Coded))
	}
	return warnings
}

// Describe returns a schedule as a sentence.
func (r *request) Describe(doc spec.Schedule) string {
	s, err := schedule.Compile(doc, r.Now(), r.zoneData())
	if err != nil {
		return ""
	}
	return r.locale().Message(calendar.Describe(s, doc.Calendar))
}
