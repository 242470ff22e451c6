package importers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/importers/importtest"
)

func draft(id string, followUps ...string) *importers.Draft {
	return &importers.Draft{Origin: "the source's " + id, Job: spec.Job{ID: id, Executor: "app", Handler: "work", Then: spec.Then{Success: followUps}}}
}

func TestWhatHotaruWouldRefuseIsTakenOutAndListed(t *testing.T) {
	first, spent, nameless := draft("first", "back", "absent", "back", "nameless"), draft("spent"), draft("nameless")
	first.Schedule, first.Name = spec.Schedule{Every: "1m"}, strings.Repeat("长", 300)
	spent.Schedule, nameless.Handler = spec.Schedule{Cron: "0 0 0 1 1 ? 2020", Zone: "UTC"}, ""
	result := importtest.Finish(t, importers.Translation{Drafts: []*importers.Draft{draft("back", "first"), first, spent, nameless, draft("spent")}})

	importtest.ExpectNotes(t, result,
		"lost: back: the follow-up first, which would close a cycle", "lost: first: the follow-up absent", "lost: first: the follow-up nameless",
		"changed: first: the follow-up back is listed twice", "changed: first: the name is cut", `lost: spent: the schedule "0 0 0 1 1 ? 2020"`,
		"left out: the source's nameless: handler: is required", "left out: the source's spent: its id spent is also")
	if len(result.Jobs) != 3 || !slices.Equal(first.Then.Success, []string{"back"}) || spent.Labels["import"] != "incomplete" {
		t.Errorf("got %+v", result.File().Jobs)
	}
}

func TestNoTextEscapesFromAComment(t *testing.T) {
	d := draft("only")
	d.Origin = "a\n  - {id: extra, executor: e, handler: h}\r---\u2028\u0085\x1b[2J\x00\xff"
	d.Note(importers.Lost, "%s", d.Origin)
	text, _ := importtest.Finish(t, importers.Translation{Drafts: []*importers.Draft{d}, Notes: d.Notes}).YAML()
	if strings.ContainsAny(text, "\r\u2028\u0085\x1b\x00") || strings.Count(text, `a\n  - {id: extra`) != 3 {
		t.Errorf("got %q", text)
	}
}

func TestEachAddressHasAChannelOfItsOwn(t *testing.T) {
	d := draft("mailed")
	d.Mail = []string{"ops@example.com", "OPS@example.com", "a+b@example.com", "a-b@example.com", "o'neil@example.com", "root"}
	result := importtest.Finish(t, importers.Translation{Drafts: []*importers.Draft{d}})
	importtest.ExpectNotes(t, result, `lost: mailed: "root" is not an e-mail address`, "--mail-script")
	if script := result.MailScript(); len(d.Alerts.Channels) != 4 || d.Alerts.Channels[0] != "mail-ops-at-example.com" ||
		strings.Count(script, "channels add") != 4 || !strings.Contains(script, `--to='o'\''neil@example.com'`) {
		t.Errorf("got %q and\n%s", d.Alerts.Channels, script)
	}
}

func TestOneExecutorsJobsKeepTheirFollowUpsInAnother(t *testing.T) {
	other := draft("other")
	other.Executor = "elsewhere"
	result := importtest.Finish(t, importers.Translation{Drafts: []*importers.Draft{draft("own", "other"), other}}, "app")
	if len(result.Jobs) != 1 || !slices.Equal(result.Jobs[0].Then.Success, []string{"other"}) {
		t.Errorf("got %+v", result.File())
	}
}

func TestALinkThatTheFilterCutsIsLostInEitherDirection(t *testing.T) {
	other, whole := draft("other", "child"), draft("whole", "parent")
	other.Executor = "elsewhere"
	result := importtest.Finish(t, importers.Translation{Drafts: []*importers.Draft{whole, draft("parent", "other"), other, draft("child")}}, "app")
	importtest.ExpectNotes(t, result, "lost: parent: the follow-up other does not run", "lost: child: other does not start this job")
	if got := result.States(); got != "1 ready, 2 incomplete, 0 stopped" || len(whole.Notes) != 0 {
		t.Errorf("got %s: %+v", got, result.File())
	}
}
