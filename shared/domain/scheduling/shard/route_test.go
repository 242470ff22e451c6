package shard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func routed(route string) spec.Job { return spec.Job{Dispatch: spec.Dispatch{Route: route}} }

// triggerTimes triggers the job n times, and returns where the triggers went.
func (w *world) triggerTimes(n int) string {
	w.t.Helper()
	for range n {
		w.do(shard.Request{Kind: shard.Trigger})
	}
	return receivers(w.takeAll(message.Trigger))
}

func newRoutedWorld(t *testing.T, route string) *world {
	w := newBusyWorld(t, routed(route))
	w.connect(natives("abc")...)
	return w
}

func TestRoutesThatPreferAnInstanceKeepToItAcrossACrash(t *testing.T) {
	for route, want := range map[string]string{"first": "aaa", "last": "ccc", "failover": "aaa"} {
		w := newRoutedWorld(t, route)
		equal(t, route, w.triggerTimes(3), want)
		w.crash(second)
		equal(t, route, w.triggerTimes(3), want)
	}
}

func TestRoutesThatBalanceGiveEachInstanceItsShare(t *testing.T) {
	for route, least := range map[string]int{"round-robin": 50, "least-recently-used": 50, "least-frequently-used": 50, "least-busy": 50, "random": 35} {
		got := newRoutedWorld(t, route).triggerTimes(150)
		for _, name := range []string{"a", "b", "c"} {
			if strings.Count(got, name) < least {
				t.Errorf("%s gave %s fewer than %d: %s", route, name, least, got)
			}
		}
	}
}

func TestNewcomerIsUsedAtOnceButNotFlooded(t *testing.T) {
	for route, want := range map[string]string{"least-recently-used": "dabcdabc", "least-frequently-used": "abcdabcd"} {
		w := newRoutedWorld(t, route)
		w.triggerTimes(30)
		w.connect(natives("abcd")...)
		equal(t, route, w.triggerTimes(8), want)
	}
}

func TestLeastBusyCountsWhatItHasJustSent(t *testing.T) {
	w, instances := newRoutedWorld(t, "least-busy"), natives("abc")
	instances[0].Load, instances[1].Load, instances[2].Load = 9, 0, 3
	w.connect(instances...)
	equal(t, "the first three", w.triggerTimes(3), "bbb")
	equal(t, "c's share of the next four", strings.Count(w.triggerTimes(4), "c"), 2)
}

func TestConsistentHashMovesOnlyTheKeysOfAnInstanceThatLeft(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Dispatch: spec.Dispatch{Route: "consistent-hash", Key: "t-${tenant}"}})
	owners := func(letters string) string {
		w.connect(natives(letters)...)
		for tenant := range 30 {
			w.do(shard.Request{Kind: shard.Trigger, Params: map[string]string{"tenant": fmt.Sprint(tenant)}})
		}
		return receivers(w.takeAll(message.Trigger))
	}
	before := owners("abc")
	w.crash(second)
	after := owners("ac")
	for tenant := range before {
		if before[tenant] != 'b' && before[tenant] != after[tenant] || strings.Count(before, before[tenant:tenant+1]) > 20 {
			t.Fatalf("the owners were %s, and are %s", before, after)
		}
	}
	equal(t, "once it is back", owners("abc"), before)
}

func TestFailoverRouteRetriesOnTheNextInstance(t *testing.T) {
	w := newWorld(t, natives("abc")...)
	w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Failed) }
	w.launch(spec.Job{Dispatch: spec.Dispatch{Route: "failover"}, Retry: spec.Retry{Attempts: 4}})
	w.crash(0)
	w.run(minute)
	equal(t, "triggers", receivers(w.takeAll(message.Trigger)), "abca")
}

func TestEveryRouteMovesOnAtOnceFromOverloadedInstances(t *testing.T) {
	for _, route := range routing.Routes {
		for busy, free := range map[string]string{"ab": "c", "bc": "a"} {
			t.Run(string(route)+" "+busy, func(t *testing.T) {
				w := newRoutedWorld(t, string(route))
				w.respond = overloaded(busy, succeeding)
				if got := w.triggerTimes(1); len(got) > 3 {
					t.Errorf("the triggers went to %s", got)
				}
				w.expectAttempts(free + " succeeded")
			})
		}
	}
}

func TestRoundRobinSharesWhatAnOverloadedInstanceRefuses(t *testing.T) {
	w := newRoutedWorld(t, "round-robin")
	w.respond = overloaded("a", succeeding)
	got := w.triggerTimes(60)
	equal(t, "shares of b and c", []int{strings.Count(got, "b"), strings.Count(got, "c")}, []int{30, 30})
}

func labelled(process, zone string) message.Instance {
	instance := native(process)
	instance.Labels = map[string]string{"zone": zone}
	return instance
}

var eastOnly = spec.Job{Dispatch: spec.Dispatch{Selector: map[string]string{"zone": "east"}}}

func cordon(instance string) shard.Rules {
	return shard.Rules{Cordons: map[shard.Cordon]bool{{Executor: executor, Instance: instance}: true}}
}

func TestSelectorAndCordonNarrowTheInstances(t *testing.T) {
	w := newBusyWorld(t, eastOnly)
	w.connect(native("a"), labelled("b", "west"), labelled("c", "east"), labelled("d", "east"))
	w.applyRules(cordon("c"))
	equal(t, "triggers", w.triggerTimes(3), "ddd")
	w.save(spec.Job{Dispatch: spec.Dispatch{Selector: map[string]string{"zone": "west"}}})
	equal(t, "triggers", w.triggerTimes(3), "bbb")
}

func TestCordonLetsWorkFinishAndHoldsNewWorkUntilLifted(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	w.applyRules(cordon(""))
	w.report(trigger, message.Succeeded)
	w.do(shard.Request{Kind: shard.Trigger})
	w.crash(minute)
	w.expect("0s succeeded", "0s waiting no-instance")
	w.applyRules(shard.Rules{})
	w.expect("0s succeeded", "0s dispatched")
}

func TestWaitingExecutionSaysWhyNoInstanceWillDo(t *testing.T) {
	other, draining := native("a"), labelled("a", "east")
	other.Handlers, draining.Draining = []string{"print"}, true
	for want, instances := range map[string][]message.Instance{
		"no instance of billing is connected":                                         nil,
		"no instance of billing offers the handler bill":                              {other},
		`no instance of billing with the handler bill has the labels ["zone":"east"]`: {labelled("a", "west")},
		"every instance of billing that could run it is cordoned":                     {native("a"), labelled("c", "east")},
		"every instance of billing that could run it is shutting down":                {draining},
	} {
		w := newWorld(t, instances...)
		w.applyRules(cordon("c"))
		w.launch(eastOnly)
		equal(t, "detail", w.oldest().Detail, want)
	}
}
