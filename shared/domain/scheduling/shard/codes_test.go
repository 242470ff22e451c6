package shard_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// outline returns a sentence as code(argument, ...), or its text if it has no code.
func outline(english string, coded api.Coded) string {
	if coded.Code == "" {
		return english
	}
	var args []string
	for _, arg := range coded.Args {
		args = append(args, outline(arg.Text, arg.Coded))
	}
	return coded.Code + "(" + strings.Join(args, ", ") + ")"
}

func TestAReasonKeepsItsCodeInTheRecordTheTimelineAndTheTrouble(t *testing.T) {
	w := newWorld(t)
	w.launch(spec.Job{StartWithin: "1m"})
	w.runTo(10 * minute)
	const detail = "item-not-started-in-time(1m, no-instance-connected(" + executor + "))"
	view, trouble := w.oldest(), w.store.troubles[0]
	equal(t, "execution", outline(view.Detail, view.Coded), detail)
	equal(t, "item", outline(view.Items[0].Detail, view.Items[0].Coded), detail)
	equal(t, "step", outline(view.Timeline[1].Text, view.Timeline[1].Coded),
		"execution-sentence(timeline-it(), execution-with-detail(timeline-not-dispatched(), "+detail+"))")
	equal(t, "trouble", outline(trouble.Detail, trouble.Coded.View()), "trouble-failed(execution-reason-no-instance(), "+detail+")")
	equal(t, "refusal", w.ask(w.aboutOldest(shard.Cancel)).Fault.Code, "execution-already-ended")
}

func TestAReviewThatFindsTheSameReasonCommitsNothing(t *testing.T) {
	w := newWorld(t)
	w.launch(spec.Job{})
	w.shard.ApplyRules(&shard.Rules{}, w.now)
	equal(t, "reviews", w.shard.Advance(w.now, 100), 1)
	equal(t, "urgency", w.shard.Urgency(), shard.NoChanges)
}

func TestALateConfirmationReplacesTheDoubtInTheCodeToo(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	trigger := w.start(spec.Job{})
	cancel := w.aboutOldest(shard.Cancel)
	cancel.Force = true
	w.do(cancel)
	const stop = "(stop-forced(execution-cancelled-by(ann), ann))"
	equal(t, "forced", outline("", w.oldest().Coded), "stop-unconfirmed"+stop)
	w.report(trigger, message.Cancelled)
	equal(t, "confirmed", outline("", w.oldest().Coded), "stop-confirmed"+stop)
}

func TestAnErrorOfAGatewayKeepsItsCodeUnlessItHoldsASecret(t *testing.T) {
	for answer, want := range map[string]string{"busy": "answered", `hunter"2`: ""} {
		w := newWorld(t, native("a"))
		trigger := w.start(spec.Job{Params: map[string]string{"token": `hunter"2`}, SecretParams: []string{"token"}})
		// The text has the secret in another form than the argument has.
		said := text.Message{Text: "it answered something", Coded: text.Coded{Code: "answered", Args: []text.Message{text.Plain(answer)}}}
		w.report(trigger, message.Failed, func(r *message.Report) { r.Error, r.Coded = said.Text, said.Coded })
		equal(t, "code", w.oldest().Code, want)
		if kept, err := json.Marshal([]any{w.store.all(), w.store.troubles, w.oldest()}); err != nil || strings.Contains(string(kept), "hunter") {
			t.Errorf("%s: %v", kept, err)
		}
	}
}
