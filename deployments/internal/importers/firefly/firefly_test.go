package firefly_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/importers/firefly"
	"github.com/hotaru/hotaru/deployments/internal/importers/importtest"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestWhatDoesNotCarryOverIsListed(t *testing.T) {
	var jobs []map[string]string
	for id, own := range map[string]map[string]string{
		"a b":      {"schedule": "fixed-rate:PT90S", "enabled": "false"},
		"hashed":   {"routingStrategy": "CONSISTENT_HASH", "schedule": "0 0 0 1 NOV-FEB *"},
		"inside":   {"executorName": "embedded", "priority": "3"},
		"strange":  {"dispatchMode": "MAP_REDUCE"},
		"timeouts": {"retryMaxAttempts": "300", "retryOnFailure": "false"},
	} {
		job := map[string]string{
			"id": id, "groupId": "default", "executorName": "app", "handlerName": "remote:app:work", "businessHandlerName": "work", "schedule": "0 * * * * *",
		}
		maps.Copy(job, own)
		jobs = append(jobs, job)
	}
	result := importtest.Finish(t, firefly.Translate(jobs))
	importtest.ExpectNotes(t, result, "lost: Firefly's API shows no job's parameters", "stopped: a%20b: was disabled", "changed: a%20b: an id or a group",
		"changed: hashed: CONSISTENT_HASH with no routingKey", "changed: hashed: Firefly reads this cron", "lost: inside: the handler",
		`lost: inside: the setting "priority"`,
		`left out: job "strange": dispatchMode`, "lost: timeouts: the retries")
	if got := result.States(); got != "0 ready, 3 incomplete, 1 stopped" {
		t.Errorf("with their parameters unknown, the jobs are %s", got)
	}
	if first, last := result.Jobs[0], result.Jobs[3]; importtest.Slots(t, first.Schedule) != "Tue 1 00:01, Tue 1 00:03, Tue 1 00:04" || first.Handler != "work" ||
		last.Retry.Attempts != 0 {
		t.Errorf("got %+v", result.File().Jobs)
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	for want, answer := range map[string][]byte{
		"larger than 64 MiB":       make([]byte, 64<<20+1),
		"more than 2500000 values": []byte(`{"jobs": [` + strings.Repeat("{},", 1_250_000) + "{}]}"),
		"more than 50000 jobs":     []byte(`{"jobs": [` + strings.Repeat("{},", 50_000) + "{}]}"),
	} {
		if _, err := firefly.ParseJobs(answer); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzAnyAnswerGivesAValidFileOrAnError(f *testing.F) {
	const job = `{"jobs": [{"id": "a", "groupId": "g", "executorName": "app", "handlerName": "work", "zoneId": "Asia/Shanghai", `
	f.Add([]byte(job + `"schedule": "0 0 0 1,L NOV-FEB */2", "name": "a` + "\t\n" + `\"b", "enabled": false, "param.k": 1.10, "nextFireTime": null}, null]}`))
	f.Add([]byte(job + `"schedule": "fixed-rate:PT90S", "dispatchMode": "SHARDING", "shardCount": 3, "retryMaxAttempts": 300, "retryInitialDelay": "PT1S"}]}`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		jobs, err := firefly.ParseJobs(answer)
		if err != nil {
			if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Message == "" {
				t.Fatalf("the error names no cause: %v", err)
			}
			return
		}
		if result := importtest.Finish(t, firefly.Translate(jobs)); len(result.Jobs)+result.Count(importers.LeftOut) != len(jobs) {
			t.Fatalf("of %d jobs, %d are imported, with the notes %q", len(jobs), len(result.Jobs), result.Notes)
		}
	})
}
