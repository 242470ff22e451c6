package console

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
)

func TestEveryChoiceOfTheEditorHasChinese(t *testing.T) {
	for _, f := range requestIn("zh").jobFields(nil, nil) {
		for _, choice := range f.Options {
			if f.Kind == choiceField && choice.Label == choice.Value {
				t.Errorf("%s: %q", f.Name, choice.Label)
			}
		}
	}
}

func TestPagesTranslateEachSentenceByTheCodeBesideIt(t *testing.T) {
	const english, chinese = "in English", "请告知管理员。"
	coded := api.Coded{Code: "advice-tell-admin"}
	execution := api.Execution{Detail: english, Coded: coded}
	item := api.Item{Reason: "lost", Detail: english, Coded: coded}
	for _, p := range []page{
		{Template: "execution", Data: executionPage{Item: &item, ExecutionDetail: api.ExecutionDetail{
			Execution: execution, Items: []api.Item{item, item}, Attempts: []api.Attempt{{Error: english, Coded: coded}},
			Timeline: []api.Moment{{Text: english, Coded: coded}}, FollowUps: []api.FollowUp{{Error: english, Coded: coded}},
		}}},
		{Template: "execution-table", Data: executionList{Items: []api.Execution{execution}}},
		{Template: "why", Data: whyPage{SlotExplanation: jobs.SlotExplanation{Why: api.Why{Explanation: english, Coded: coded}}}},
		{Template: "executors", Data: executorsPage{Refused: []api.RefusedConnection{{Reason: english, Coded: coded}}}},
		{Template: "result", Data: &form{Extra: formResult{Results: []api.BulkResult{{Note: english, Coded: coded}}}}},
		{Template: "cluster", Data: clusterPage{
			Cluster:  api.Cluster{Integrations: []api.Integration{{Detail: english, Coded: coded}}},
			Findings: []api.Finding{{Detail: english, Coded: coded, Advice: english, CodedAdvice: coded}},
		}},
	} {
		if html, err := requestIn("zh").renderContent(p); err != nil || !strings.Contains(html, chinese) || strings.Contains(html, english) {
			t.Errorf("%s: %v: %s", p.Template, err, html)
		}
	}
}
