package shard_test

import (
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

func TestEachChangeIsOneEventAcrossACrash(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	w.report(trigger, message.Started)
	w.report(trigger, message.Started)
	w.crash(second)
	w.report(trigger, message.Succeeded)
	w.report(trigger, message.Succeeded)

	var got []string
	for _, e := range w.store.events {
		got = append(got, fmt.Sprint(e.ID, " ", e.Data.State))
	}
	id := w.oldest().ID
	equal(t, "events", got, []string{id + ".1 dispatched", id + ".2 running", id + ".3 succeeded"})
}
