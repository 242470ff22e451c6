package jobfile_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// oneJob has four lines, so whatever a test adds starts on line 5.
const oneJob = "jobs:\n  - id: a\n    executor: e\n    handler: h\n"

func read(source string) ([]spec.Job, error) {
	contents, err := jobfile.Read("jobs.yaml", strings.NewReader(source))
	if err != nil {
		return nil, err
	}
	var docs []spec.Job
	for _, job := range contents.Jobs {
		docs = append(docs, job.Job)
	}
	return docs, contents.Check(now, tzdb.BuiltIn())
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	want := []spec.Job{{
		ID: "billing.daily", Name: "每日账单处理", Group: "billing", Labels: map[string]string{"db": "orders"},
		Executor: "billing-executor", Handler: "generateBills", Params: map[string]string{"tenant": "007", "rate": "1.10"},
		Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"}, Retry: spec.Retry{Attempts: 3, Factor: 1.5},
		Runbook: "Ask the café team.\nThen trigger it again.\n",
	}, {
		ID: "orders.sweep", Executor: "billing-executor", Handler: "sweep", Schedule: spec.Schedule{Every: "5s"},
	}}
	clean := sample(t, "jobs.yaml")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	split := func(between string) string {
		return strings.Replace(clean, "  - id: orders", between+"jobs:\n  - id: orders", 1)
	}
	shared := func(with string) string { return strings.ReplaceAll(clean, "executor: billing-executor", with) }
	for name, source := range map[string]string{
		"clean":            clean,
		"JSON":             sample(t, "jobs.json"),
		"BOM":              "\uFEFF" + clean,
		"UTF-16 LE":        utf16(unicode.LittleEndian),
		"UTF-16 BE":        utf16(unicode.BigEndian),
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"a line of a tab":  strings.ReplaceAll(clean, "-executor\n", "-executor\n\t\n"),
		"no last newline":  strings.TrimSpace(clean),
		"no quotes":        strings.ReplaceAll(clean, `"`, ""),
		"comments":         "# Jobs\n" + strings.ReplaceAll(clean, "-executor\n", "-executor # ours\n# more\n\n") + "# end",
		"directive":        "%YAML 1.2\n---\n" + clean + "...\n",
		"two documents":    "---\n" + split("---\n") + "---\n",
		"ended documents":  split("...\n---\n"),
		"empty documents":  split("---\n---\n# nothing\n---\n"),
		"joined with cat":  split("\uFEFF---\n"),
		"bare list":        strings.TrimPrefix(clean, "jobs:\n"),
		"alias":            "x-name: &name billing-executor\n" + shared("executor: *name"),
		"merge":            "defaults: &base\n  executor: billing-executor\n  handler: overridden\n" + shared("<<: *base"),
		"merge of several": "a: &a {executor: billing-executor}\nb: &b {executor: other, id: x}\n" + shared("<<: [*a, *b]"),
		"alias from above": "x-name: &name billing-executor\njobs:\n---\n" + shared("executor: *name"),
		"tag":              strings.Replace(clean, `"007"`, "!!str 007", 1),
		"empty values":     clean + "    params:\n    owner: ~\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := read(source); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

func TestParametersAreKeptAsTyped(t *testing.T) {
	typed := map[string]string{
		`"\ud83d\ude00"`: "😀", `'it''s'`: "it's", `"null"`: "null", `""`: "", `"a\tb"`: "a\tb", "'a\tb'": "a\tb", "|-\n        a\tb": "a\tb", "a # note": "a",
		"a\t# note": "a",
		"a\tb":      "a\tb", "\"a\tb\"": "a\tb", `"a\/b"`: "a/b", `'\ud83d\ude00'`: `\ud83d\ude00`, `"\\ud83d\\ude00"`: `\ud83d\ude00`,
		"\"a\u0085 \u2028 b\"": "a\u0085 \u2028 b", "|-\n        \x1b[1m": "\x1b[1m",
	}
	for _, plain := range []string{
		"007", "1.10", "1e3", "0x1F", "0o17", "1_000", "+1", "-0", ".5", "1.", "12345678901234567890123", "true", "True", "no", "off",
		".inf", ".NaN", "2030-01-31", "2030-01-31T02:00:00+08:00", "12:30:00", "1,000", "a#b", `C:\temp`, "http://h/?a=b&c", "a  b",
	} {
		typed[plain] = plain
	}
	for written, want := range typed {
		jobs, err := read(oneJob + "    params:\n      p: " + written + "\n      007: key\n")
		if err != nil || !reflect.DeepEqual(jobs[0].Params, map[string]string{"p": want, "007": "key"}) {
			t.Errorf("p: %s gave %+v, %v; want %q", written, jobs, err, want)
		}
	}
}

func TestABooleanMayHaveCapitalsWhichAParameterKeeps(t *testing.T) {
	for written, want := range map[string]bool{"True": true, "TRUE": true, "False": false} {
		jobs, err := read(oneJob + "    alerts: {mute: &flag " + written + "}\n    params: {mute: *flag}\n")
		if err != nil || jobs[0].Alerts.Mute != want || jobs[0].Params["mute"] != written {
			t.Errorf("%s gave %+v, %v", written, jobs, err)
		}
	}
}

func TestAJobThatWasPrintedKeepsItsVersion(t *testing.T) {
	contents, err := jobfile.Read("job.json", strings.NewReader(`{"id": "a", "status": {"version": 7, "createdAt": "2030-01-01T00:00:00Z"}}`))
	if err != nil || contents.Jobs[0].Version != 7 {
		t.Errorf("got %+v, %v", contents, err)
	}
}

func TestAMistakeNamesItsFileLineFieldAndCause(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"misspelt key":    {oneJob + "    shedule: {}\n", `jobs.yaml:5: jobs[0].shedule: unknown key; did you mean "schedule"?`},
		"misspelt top":    {"job: []\n", `jobs.yaml:1: job: unknown key; did you mean "jobs"?`},
		"missing dash":    {"jobs:\n  id: a\n", "jobs.yaml:1: jobs: must be a list"},
		"not a job":       {"jobs:\n  - a\n", "jobs.yaml:2: jobs[0]: must be a job"},
		"wrong type":      {oneJob + "    retry:\n      attempts: many\n", "jobs.yaml:6: jobs[0].retry.attempts: must be a whole number"},
		"key with dots":   {oneJob + "    params:\n      a: x\n      a.b: [1]\n", "jobs.yaml:7: jobs[0].params.a.b: must be text"},
		"missing field":   {oneJob + "    schedule:\n      cron: 0 2 * * *\n", "jobs.yaml:5: jobs[0].schedule.zone: is required"},
		"second document": {oneJob + "---\nid: b\nexecutor: e\nhandler: h\ntimeout: soon\n", "jobs.yaml:9: timeout: "},
		"after CRLF":      {strings.ReplaceAll("# a\n# b\n"+oneJob+"    onLost: x\n", "\n", "\r\n"), "jobs.yaml:7: jobs[0].onLost: "},
		"after a block":   {oneJob + "    runbook: |\n      a\n\n      b\n    onLost: x\n", "jobs.yaml:9: jobs[0].onLost: "},
		"in JSON":         {"{\"jobs\": [\n\t{\"id\": \"a\",\n\t\"handlr\": \"h\"}]}", "jobs.yaml:3: jobs[0].handlr: unknown key"},
		"in a merge":      {"x: &x\n  onLost: never\n" + oneJob + "    <<: *x\n", "jobs.yaml:2: jobs[0].onLost: "},
		"repeated id":     {oneJob + "---\n" + oneJob, `jobs.yaml:7: jobs[0].id: "a" is also the id of the job at jobs.yaml:2`},
		"repeated key":    {oneJob + "    handler: g\n", "jobs.yaml:5: handler: is already given on line 4"},
		"cron */5":        {oneJob + "    schedule:\n      cron: */5 * * * *\n      zone: UTC\n", "jobs.yaml:6: cron: YAML gives a leading *"},
		"cron *":          {oneJob + "    schedule:\n      cron: * * * * *\n      zone: UTC\n", "jobs.yaml:6: cron: YAML gives a leading *"},
		"cron in braces":  {oneJob + "    schedule: {cron: * * * * *, zone: UTC}\n", "jobs.yaml:5: cron: YAML gives a leading *"},
		"cron macro":      {oneJob + "    schedule:\n      cron: @daily\n", "jobs.yaml:6: cron: YAML gives a leading * or @"},
		"tabs":            {"jobs:\n\t- id: a\n\t  executor: e\n", "jobs.yaml:2: is indented with a tab"},
		"one tab":         {oneJob + "\towner: me\n", "jobs.yaml:5: is indented with a tab"},
		"Markdown":        {"```yaml\n" + oneJob + "```\n", "jobs.yaml:1: is a Markdown fence"},
		"JSON comment":    {"// jobs\n{\n\t\"jobs\": []\n}\n", "jobs.yaml:1: a comment starts with #"},
		"no-break space":  {oneJob + "    name:\u00a0a\n    owner: me\n", "jobs.yaml:5: has a no-break"},
		"odd first key":   {"jobs:\n  - id:\u00a0a\n\n    executor: e\n", "jobs.yaml:2: has a no-break"},
		"wide colon":      {oneJob + "    name：账单\n", "jobs.yaml:5: has a no-break or full-width"},
		"comma in braces": {oneJob + "    params: {amount: 1,000}\n", `jobs.yaml:5: "000" has no value`},
		"unknown alias":   {oneJob + "    owner: *me\n", "jobs.yaml:5: *me refers to no anchor"},
		"circular alias":  {"jobs: &a [*a]\n", "jobs.yaml:1: *a refers to no anchor"},
		"unknown tag":     {oneJob + "    owner: !env USER\n", "jobs.yaml:5: the tag !env is not supported"},
		"open quote":      {oneJob + "    owner: \"me\n", "jobs.yaml:5: "},
		"GBK":             {oneJob + "    name: \xd5\xcb\xb5\xa5\n", "jobs.yaml:5: is not UTF-8"},
		"empty":           {"# nothing yet\n", "jobs.yaml: is empty"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.source)
			if _, ok := errors.AsType[jobfile.Mistakes](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}

func TestEveryMistakeIsReportedUpToALimit(t *testing.T) {
	for written, want := range map[int]int{3: 3, 500: 100} {
		_, err := read(strings.Repeat("- {idd: a}\n", written))
		if mistakes, _ := errors.AsType[jobfile.Mistakes](err); len(mistakes) != want {
			t.Errorf("%d wrong jobs gave %d mistakes, want %d", written, len(mistakes), want)
		}
	}
}

func TestSizeAndExpansionAreBounded(t *testing.T) {
	aliases := "a0: &a0 " + strings.Repeat("x", 1000) + "\n"
	for i := 1; i <= 20; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	deep := "a0: &a0 x\n"
	for i := 1; i <= 40; i++ {
		deep += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for name, c := range map[string]struct{ source, want string }{
		"size":         {strings.Repeat("#", 16<<20+1), "larger than 16 MiB"},
		"aliases":      {aliases + oneJob + "    owner: *a20\n", "grows too large"},
		"brackets":     {strings.Repeat("[", 10_000), "nested more than"},
		"keys":         {strings.Repeat("k:\n", 5001), "more than 5000 keys"},
		"values":       {"[" + strings.Repeat(",", 2_000_000), "more than 2000000 values"},
		"deep aliases": {deep, "nested more than"},
		"merges": {"a: &a {" + strings.Repeat("k", 1000) + ": " + strings.Repeat("v", 100<<10) + "}\nb: {<<: [" + strings.Repeat("*a, ", 700) + "]}",
			"grows too large"},
		"jobs":   {"[" + strings.Repeat("a,", 200_001) + "]", "more than 200000 jobs"},
		"dashes": {strings.Repeat("- ", 10_000), "nested more than"},
	} {
		if _, err := read(c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.200v, want %q", name, err, c.want)
		}
	}
}

func TestTextBetweenBracesNeedsNoQuotesWithoutAComma(t *testing.T) {
	jobs, err := read(oneJob + "    schedule: {cron: 0 0 2 * * ?, zone: +08:00}\n    params: {url: http://h:80/?a=b}\n")
	if err != nil || jobs[0].Schedule != (spec.Schedule{Cron: "0 0 2 * * ?", Zone: "+08:00"}) || jobs[0].Params["url"] != "http://h:80/?a=b" {
		t.Errorf("got %+v, %v", jobs, err)
	}
}

func TestMemoryFollowsTheSizeOfAFile(t *testing.T) {
	values := "[" + strings.Repeat("1,", 20_000) + "1]"
	for name, source := range map[string]string{
		"values below a long key": oneJob + "? x-" + strings.Repeat("k", 50_000) + "\n: k: " + values,
		"JSON":                    `{"jobs": [], "x-values": ` + values + "}",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(source)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; err != nil || spent > 16<<20 {
			t.Errorf("%s: %d bytes took %d of memory: %v", name, len(source), spent, err)
		}
	}
}
