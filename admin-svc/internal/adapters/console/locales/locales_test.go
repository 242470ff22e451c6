package locales

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/number"

	"github.com/hotaru/hotaru/shared/domain/text"
)

func mustLoad(t *testing.T, name string) *Locale {
	t.Helper()
	l, err := Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// formatsOf returns every format of a catalogue. Of a plural it has the form that every language has.
func formatsOf(t *testing.T, name string) map[string]string {
	t.Helper()
	f, err := readFile(name)
	if err != nil {
		t.Fatal(err)
	}
	formats := map[string]string{}
	for code, format := range f.Messages {
		formats[messageKey+code] = format
	}
	for english, format := range f.Phrases {
		formats[phraseKey+english] = format
	}
	for english, forms := range f.Plurals {
		formats[pluralKey+english] = forms["other"]
	}
	return formats
}

func TestEveryKeyHasChinese(t *testing.T) {
	english, chinese := formatsOf(t, "en"), formatsOf(t, "zh")
	for _, key := range slices.Sorted(maps.Keys(english)) {
		if _, translated := chinese[key]; !translated {
			t.Errorf("zh.json lacks %s, which is %q", key, english[key])
		}
	}
}

func TestNoChineseIsStale(t *testing.T) {
	english := formatsOf(t, "en")
	for key := range formatsOf(t, "zh") {
		if _, used := english[key]; !used {
			t.Errorf("zh.json has %s, which is not in use", key)
		}
	}
}

func TestEachTranslationUsesExactlyTheArgumentsOfItsEnglish(t *testing.T) {
	english := formatsOf(t, "en")
	for key, chinese := range formatsOf(t, "zh") {
		// The arguments of a message are strings, whatever they were. Those of a phrase keep their types.
		fits := func(want, got string) bool { return want == got || strings.HasPrefix(key, messageKey) }
		if format, used := english[key]; used && !maps.EqualFunc(verbsOf(format), verbsOf(chinese), fits) {
			t.Errorf("%s: %q does not have the arguments of %q", key, chinese, format)
		}
	}
}

// A catalog.Catalog gives ${name} a meaning of its own, so this also finds a format that has one.
func TestEachTranslatedMessageIsAFormatOfStrings(t *testing.T) {
	zh := mustLoad(t, "zh")
	f, _ := readFile("zh")
	for code, format := range f.Messages {
		var args []any
		for i := range argCount(format) {
			args = append(args, fmt.Sprint("arg", i))
		}
		want := text.New(code, format, args...)
		if got := zh.Message(want); got != want.Text || strings.Contains(got, "%!") {
			t.Errorf("%s: %q gives %q", code, format, got)
		}
	}
}

func TestAMessageIsSaidFromItsCodeAndArguments(t *testing.T) {
	zh, err := newLocale(language.Chinese, file{Messages: map[string]string{
		"failed": "%[2]s：%[1]q 失败。", "late": "迟到 %[1]s 秒", "done": "完成。",
	}})
	if err != nil {
		t.Fatal(err)
	}
	late, done := text.New("late", "late by %d s", 12345), text.New("done", "Done.")
	for want, m := range map[string]text.Message{
		`迟到 12345 秒："a" 失败。`:       text.New("failed", "%q failed: %s.", "a", late),
		`done："%s ${late} %d" 失败。`: text.New("failed", "%q failed: %s.", "%s ${late} %d", "done"),
		"完成。100% sure. 完成。":        text.Sentences(done, text.Plain("100% sure."), done),
		"done":                     text.Plain("done"),
		"new: late by 12345 s":     text.New("of-a-later-release", "new: %s", late),
		"too few arguments":        text.New("failed", "too few arguments"),
		"迟到 1 秒":                   text.New("late", "late by %d s, says %s", 1, "a later release"),
	} {
		if got := zh.Message(m); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := mustLoad(t, "en").Message(m); got != m.Text {
			t.Errorf("in English, %q became %q", m.Text, got)
		}
	}
}

func TestNumbersAreGroupedOnlyOnRequestAndACountPicksItsForm(t *testing.T) {
	en, zh := mustLoad(t, "en"), mustLoad(t, "zh")
	for _, c := range [][2]string{
		{en.Phrase("Version %d", int64(1234567)), "Version 1234567"},
		{zh.Phrase("Version %d", int64(1234567)), "版本 1234567"},
		{en.Phrase("%.3g s", 12.345), "12.3 s"},
		{zh.Phrase("Not in a catalogue: %d", 1000), "Not in a catalogue: 1000"},
		{en.Plural("%d job", "%d jobs", 0), "0 jobs"},
		{en.Plural("%d job", "%d jobs", 1), "1 job"},
		{en.Plural("%d job", "%d jobs", 5001), "5001 jobs"},
		{zh.Plural("%d job", "%d jobs", 1), "1 个任务"},
		{en.Plural("%v slot", "%v slots", number.Decimal(int64(1))), "1 slot"},
		{en.Plural("%v slot", "%v slots", number.Decimal(int64(1234567))), "1,234,567 slots"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
