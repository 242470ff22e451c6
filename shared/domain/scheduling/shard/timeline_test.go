package shard_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

func TestTimelineTellsTheWaysToFailApart(t *testing.T) {
	for want, play := range map[string]func(*world){
		"created not-dispatched ended": func(w *world) {
			w.connect()
			w.launch(spec.Job{StartWithin: "1m"})
		},
		"created dispatched not-acknowledged ended": func(w *world) {
			w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Written) }
			w.launch(spec.Job{OnLost: "fail"})
		},
		"created dispatched started stopping timed-out ended": func(w *world) {
			w.respond = running
			trigger := w.start(spec.Job{Timeout: "5s"})
			w.runTo(6 * second)
			w.report(trigger, message.Cancelled)
		},
		"created dispatched started lost ended": func(w *world) {
			w.respond = running
			w.launch(spec.Job{OnLost: "fail"})
			w.connect()
		},
		"created dispatched acknowledged handler-failed dispatched acknowledged handler-failed out-of-retries ended": func(w *world) {
			w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Failed) }
			w.launch(spec.Job{Retry: spec.Retry{Attempts: 2}})
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, native("a"))
			play(w)
			w.runTo(10 * minute)
			var kinds []string
			for _, moment := range w.oldest().Timeline {
				kinds = append(kinds, moment.Kind)
			}
			equal(t, "timeline", strings.Join(kinds, " "), want)
		})
	}
}
