package job_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestFieldsOfExecutionControlAreRefusedWithTheCause(t *testing.T) {
	for fields, want := range map[string]string{
		`"dispatch": {"mode": "sharding"}`:                                                         "dispatch.items: sharding needs 1 to 1000 items, not 0",
		`"dispatch": {"mode": "sharding", "items": 1001}`:                                          "dispatch.items: sharding needs 1 to 1000 items, not 1001",
		`"dispatch": {"mode": "sharding", "items": 2, "itemParams": {"2": ""}}`:                    "dispatch.itemParams.2: is not an item's number, 0 to 1",
		`"dispatch": {"mode": "sharding", "items": 2, "itemParams": {"01": ""}}`:                   "dispatch.itemParams.01: is not an item's number",
		`"dispatch": {"mode": "sharding", "items": 2, "allocation": "odevity", "perInstance": 2}`:  "contiguous, average, rotating, dynamic",
		`"dispatch": {"mode": "sharding", "items": 2, "perInstance": 2}`:                           "dispatch.perInstance: applies only with allocation dynamic",
		`"dispatch": {"mode": "sharding", "items": 2, "allocation": "dynamic", "perInstance": -1}`: "dispatch.perInstance: -1 is not between 1 and 1000",
		`"dispatch": {"mode": "shard", "items": 2}`:                                                "unicast, broadcast, sharding",
		`"dispatch": {"mode": "broadcast", "route": "first"}`:                                      "dispatch.route: applies only with mode unicast",
		`"dispatch": {"mode": "broadcast", "complete": "most"}`:                                    "all, any, quorum",
		`"dispatch": {"items": 2}`:                                                                 "dispatch.items: applies only with mode sharding",
		`"dispatch": {"complete": "any"}`:                                                          "dispatch.complete: applies only with mode broadcast or sharding",
		`"dispatch": {"key": "k"}`:                                                                 "dispatch.key: applies only with route consistent-hash",
		`"dispatch": {"route": "consistent", "key": "k"}`:                                          `dispatch.route: "consistent" is not one of`,
		`"dispatch": {"selector": {"": "x"}}`:                                                      "dispatch.selector: a label has no name",
		`"retry": {"scope": "some"}`:                                                               `retry.scope: "some" is not one of: failed, all`,
		`"then": {"success": ["a", "a"]}`:                                                          `then.success[1]: "a" is listed twice`,
		`"then": {"failure": ["a/b"]}`:                                                             "then.failure[0]: \"a/b\" holds a space or a slash",
		`"then": {"failure": [` + strings.Repeat(`"a",`, 32) + `"a"]}`:                             "then.failure: there are 33; the most is 32",
		`"script": {"language": "sh"}`:                                                             "script.source: is required",
		`"script": {"source": "` + strings.Repeat("x", 64<<10+1) + `"}`:                            "64 KiB",
		`"schedule": {"every": "1h", "calendar": "cn"}`:                                            "schedule.zone: is required with a calendar",
		`"schedule": {"every": "1h", "spread": "-1s"}`:                                             "negative",
		`"schedule": {"at": "2030-01-01T00:00:00Z", "spread": "1s"}`:                               "schedule.spread",
	} {
		doc := minimal()
		if err := json.Unmarshal([]byte("{"+fields+"}"), &doc); err != nil {
			t.Fatal(err)
		}
		if _, err := job.Compile(doc, created, tzdb.BuiltIn()); len(refusedPaths(err)) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: error is %.300v, want only %s", fields, err, want)
		}
	}
}

func TestSpreadGivesJobsOffsetsAcrossItsWidth(t *testing.T) {
	quarters := map[time.Duration]int{}
	for n := range 200 {
		doc := minimal()
		doc.ID, doc.Schedule = fmt.Sprint("job", n), spec.Schedule{Every: "1h", Spread: "1m"}
		quarters[mustCompile(t, doc).SpreadOffset/(15*time.Second)]++
	}
	if len(quarters) != 4 || min(quarters[0], quarters[1], quarters[2], quarters[3]) < 30 {
		t.Errorf("the quarters of the minute have %v", quarters)
	}
}

func TestCycleOfFollowUpsIsFoundAndADiamondIsNone(t *testing.T) {
	for want, graph := range map[string]job.Graph{
		"":        {"a": {"b", "c"}, "b": {"d"}, "c": {"d"}, "x": {"x"}},
		"a a":     {"a": {"a"}},
		"a c d c": {"a": {"b", "c"}, "c": {"b", "d"}, "d": {"c"}},
	} {
		if got := strings.Join(graph.Cycle([]string{"a"}), " "); got != want {
			t.Errorf("%v has the cycle %q, want %q", graph, got, want)
		}
	}
}
