package diagnostics

import (
	"testing"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

func TestAFindingAndItsAdviceHaveCodes(t *testing.T) {
	need := Demand{Executor: "billing", Needs: job.Requirements{Handler: "print", Selector: map[string]string{"zone": "a"}}}
	for code, instance := range map[string]message.Instance{
		"finding-no-handler":      {Handlers: []string{"other"}},
		"finding-no-labels":       {Handlers: []string{"print"}},
		"finding-none-takes-work": {Handlers: []string{"print"}, Labels: need.Needs.Selector, Draining: true},
	} {
		d := diagnosis{perGroup: map[[2]string]int{}}
		shortage := need.shortage([]message.Instance{instance}, &shard.Rules{})
		d.addForGroup("instances", "ledger", need.explain(shortage), text.New("advice", "Mend it."))
		if got := d.Findings[0]; got.Code != code || got.Args[0].Text != "billing" || got.CodedAdvice.Code != "advice" || got.Groups[0] != "ledger" {
			t.Errorf("got %+v, want %s", got, code)
		}
	}
}
