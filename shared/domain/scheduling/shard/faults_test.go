package shard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/message"
)

// fleet is native clients that work in checkpointed steps, over a network that
// loses commands and reports. It checks each trigger that the shard sends.
type fleet struct {
	w      *world
	random *rand.Rand
	faulty bool
	born   int
	tasks  []*task
	// tokens has the highest that was sent for each item.
	tokens map[int]int64
}

// task is what one process knows of one attempt.
type task struct {
	command message.Command
	state   message.ReportKind
	steps   int64
}

const stepsPerItem = 8

func (f *fleet) chance(percent int) bool { return f.faulty && f.random.IntN(100) < percent }

func (f *fleet) tell(t *task) {
	alive := slices.ContainsFunc(f.w.instances, func(i message.Instance) bool { return i.Process == t.command.Session.ID })
	if alive && !f.chance(10) {
		f.w.report(t.command, t.state, checkpoint(t.steps, fmt.Sprint(t.steps)))
	}
}

func (f *fleet) handle(c message.Command) {
	if c.Kind == message.Confirm || f.chance(10) {
		return
	}
	i := slices.IndexFunc(f.tasks, func(t *task) bool { return t.command.Attempt == c.Attempt })
	if i < 0 {
		t := &task{command: c, state: message.Started}
		switch {
		case c.Kind != message.Trigger:
			t.state = message.Disowned
		case f.chance(15):
			t.state = message.Refused
		default:
			t.steps, _ = strconv.ParseInt(c.Work.Checkpoint, 10, 64)
		}
		i, f.tasks = len(f.tasks), append(f.tasks, t)
	}
	t := f.tasks[i]
	equal(f.w.t, "the process of an attempt", c.Session.ID, t.command.Session.ID)
	if c.Kind == message.Cancel && t.state == message.Started {
		t.state = message.Cancelled
	}
	f.tell(t)
}

func (f *fleet) work() {
	for _, t := range f.tasks {
		if t.state != message.Started {
			continue
		}
		t.steps++
		switch {
		case t.steps >= stepsPerItem:
			t.state = message.Succeeded
		case f.chance(3):
			t.state = message.Failed
		case f.chance(4):
			t.state = message.HandedOver
		}
		f.tell(t)
	}
}

func (f *fleet) disturb() {
	instances := slices.Clone(f.w.instances)
	switch {
	case f.chance(10):
		f.w.sent = nil
		f.w.crash(time.Duration(f.random.IntN(20)) * second)
	case f.chance(10) && len(instances) > 0:
		i := f.random.IntN(len(instances))
		f.w.connect(slices.Delete(instances, i, i+1)...)
	case f.chance(12), !f.faulty && len(instances) == 0:
		f.born++
		f.w.connect(append(instances, native(fmt.Sprintf("p%03d", f.born)))...)
	}
	f.w.rostersStopped = f.w.rostersStopped && f.chance(85) || f.chance(3)
}

// check compares the stored execution with what it was a step before.
func (f *fleet) check(before, after *execution.Execution) {
	for i, item := range after.Items {
		if was := before.Items[i]; was.Outcome != "" {
			equal(f.w.t, "an item that had ended", fmt.Sprint(item.Outcome, len(item.Attempts), item.EndedAt), fmt.Sprint(was.Outcome, len(was.Attempts), was.EndedAt))
		}
		for n := 1; n < len(item.Attempts); n++ {
			earlier := item.Attempts[n-1]
			if earlier.Outcome == "" || earlier.Token >= item.Attempts[n].Token || earlier.Outcome == execution.Succeeded && !earlier.Stale {
				f.w.t.Fatalf("item %d has %+v after %+v", i, item.Attempts[n], earlier)
			}
		}
		if item.Checkpoint < before.Items[i].Checkpoint {
			f.w.t.Fatalf("the checkpoint of item %d went back to %q", i, item.Checkpoint)
		}
	}
}

func (f *fleet) step() {
	commands := f.w.sent
	f.w.sent = nil
	for _, c := range commands {
		if c.Kind == message.Trigger {
			if item := c.Work.Share.Item; c.Work.Token < f.tokens[item] {
				f.w.t.Fatalf("item %d got the token %d after %d", item, c.Work.Token, f.tokens[item])
			}
			f.tokens[c.Work.Share.Item] = c.Work.Token
		}
		f.handle(c)
	}
	f.work()
	f.disturb()
	f.w.run(second)
}

func TestEachItemOfAShardedExecutionEndsOnceUnderRandomFaults(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			doc := sharded(6, string(routing.Allocations[seed%4]))
			doc.Retry, doc.Then = spec.Retry{Attempts: job.MaxAttempts}, followUps
			w := newWorld(t, natives("abc")...)
			f := &fleet{w: w, random: rand.New(rand.NewPCG(seed, 0)), tokens: map[int]int64{}}
			w.launch(doc)
			for step := 0; step < 600 && !w.oldest().State.Finished(); step++ {
				before := w.store.all()[0]
				f.faulty = step < 90
				f.step()
				f.check(before, w.store.all()[0])
			}
			w.expect("0s succeeded")
			w.expectFollowUps("mail")
		})
	}
}
