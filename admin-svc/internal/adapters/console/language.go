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

// catalogue is the console's own Chinese, by the English.
type catalogue struct {
	// Phrases are formats. A count picks from "one|several" in English.
	Phrases map[string]string `json:"phrases"`
	// Words are the values that the API has, such as states, which English shows as they are.
	Words map[string]string `json:"words"`
}

// tongue is the console in one language.
type tongue struct {
	catalogue
	say       func(string) string
	templates *template.Template
}

var tongues = map[string]func() *tongue{
	"en": sync.OnceValue(func() *tongue { return newTongue(catalogue{}, strings.Clone) }),
	"zh": sync.OnceValue(func() *tongue {
		var zh catalogue
		data, _ := files.ReadFile("zh.json")
		if err := json.Unmarshal(data, &zh); err != nil {
			panic(fmt.Errorf("zh.json: %w", err))
		}
		return newTongue(zh, chinese.Translate)
	}),
}

func newTongue(c catalogue, say func(string) string) *tongue {
	t := &tongue{catalogue: c, say: say}
	t.templates = template.Must(template.New("").Funcs(templateFuncs(t)).ParseFS(files, "templates/*.html"))
	return t
}

func (t *tongue) phrase(english string, args ...any) string {
	format := cmp.Or(t.Phrases[english], english)
	if one, several, counts := strings.Cut(format, "|"); counts {
		format = several
		if fmt.Sprint(args[0]) == "1" {
			format = one
		}
	}
	return fmt.Sprintf(format, args...)
}

func (t *tongue) word(value any) string { return cmp.Or(t.Words[fmt.Sprint(value)], fmt.Sprint(value)) }

func (v *visit) tongue() *tongue { return tongues[v.Language]() }

// T returns a phrase of the console. english must be a literal, so that a test can find it.
func (v *visit) T(english string, args ...any) string { return v.tongue().phrase(english, args...) }

// say returns what a service has written, in the visitor's language.
func (v *visit) say(english string) string { return v.tongue().say(english) }

// Describe returns a schedule as a sentence.
func (v *visit) Describe(doc spec.Schedule) string {
	s, err := schedule.Compile(doc, v.Now(), v.zoneData())
	switch {
	case err != nil:
		return ""
	case v.Language == "en":
		return calendar.Describe(s, doc.Calendar)
	case doc.Calendar != "":
		return s.DescribeInChinese() + v.T("The calendar %s excludes some days.", doc.Calendar)
	default:
		return s.DescribeInChinese()
	}
}
