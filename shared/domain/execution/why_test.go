package execution_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func TestASuccessStoresNoCodeAndNorDoesAWaitInAQueue(t *testing.T) {
	e := execution.Execution{Job: "bills", Items: []execution.Item{{Attempts: []execution.Attempt{{Instance: "a"}}}}}
	attempt := e.Items[0].Last()
	attempt.AcceptedAt = attempt.AcceptedAt.Add(1)
	e.UpdateState()
	if view := e.View(); view.Code != "attempt-in-queue" || view.Args[0].Text != "a" {
		t.Errorf("the view has %+v", view.Coded)
	}
	queued, _ := e.Body()
	attempt.Outcome, e.Items[0].Outcome = execution.Succeeded, execution.Succeeded
	if allocations := testing.AllocsPerRun(10, e.UpdateState); allocations > 0 {
		t.Errorf("a success takes %v allocations", allocations)
	}
	succeeded, _ := e.Body()
	if bodies := string(queued) + string(succeeded); strings.Contains(bodies, "code") {
		t.Error(bodies)
	}
}

func TestWhatTheFirstReleaseStoredHasNoCode(t *testing.T) {
	e := new(execution.Execution).WithBody([]byte(`{"job":"a","reason":"timeout","detail":"it ran longer than 1s; the stop was not confirmed"}`))
	if view := e.View(); view.Code != "" || view.Detail != e.Detail {
		t.Errorf("the view is %+v", view)
	}
	got := e.Confirmed().DetailMessage()
	if got.Text != "it ran longer than 1s; the stop was confirmed" || got.Code != "" {
		t.Errorf("%#v", got)
	}
}

func TestADetailThatIsAddedToAgainAndAgainDoesNotNestForEver(t *testing.T) {
	why := execution.Why{Reason: execution.Timeout, Detail: "first"}
	for range 100 {
		why = execution.NewWhy(why.Reason, text.New("again", "%s, again", why.DetailMessage())).Unconfirmed().Confirmed().Pending()
		depth := 0
		for m := why.DetailMessage(); len(m.Args) > 0; m = m.Args[0] {
			depth++
		}
		if depth > 8 {
			t.Fatalf("%q nests %d deep", why.Detail, depth)
		}
	}
	if want := "first" + strings.Repeat(", again", 100); why.Detail != want {
		t.Errorf("the text is %q", why.Detail)
	}
}
