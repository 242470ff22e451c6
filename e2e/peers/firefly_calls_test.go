package peers_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

// fireflyCaller makes the starter's calls by hand, also those that it never would.
type fireflyCaller struct {
	t        *testing.T
	url, key string
}

func (c fireflyCaller) send(method, path, body string) (status int, reply string) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("X-Firefly-Integration-Key", c.key)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func (c fireflyCaller) want(status int, words, method, path, body string) string {
	c.t.Helper()
	got, reply := c.send(method, path, body)
	if got != status || !strings.Contains(reply, words) {
		c.t.Errorf("%s %s %.200s: got %d %s, want %d with %q", method, path, body, got, reply, status, words)
	}
	return reply
}

// fireflyBody describes a job. A member of more replaces an earlier one.
func fireflyBody(id string, more ...string) string {
	return "{" + strings.Join(append([]string{fmt.Sprintf(`"id":%q,"executorName":"firefly","handlerName":"h","cron":"0 0 0 29 2 *"`, id)}, more...), ",") + "}"
}

func TestFireflyCalls(t *testing.T) {
	t.Parallel()
	h := fireflyServe(t)
	run := func(name string, test func(*testing.T, *harness.Hotaru, fireflyCaller)) {
		t.Run(name, func(t *testing.T) { test(t, h.During(t), fireflyCaller{t, h.API.URL, fireflyKey}) })
	}
	audited := func(t *testing.T, filter client.AuditFilter) (lines []string) {
		for _, entry := range harness.Must(harness.All(t.Context(), h.API.Audit(filter)))(t) {
			lines = append(lines, fmt.Sprint(entry.Actor, " ", entry.Action, " ", entry.Group, " refused=", entry.Refusal != ""))
		}
		slices.Sort(lines)
		return lines
	}

	run("have the statuses that the starter needs, with no executor connected", func(t *testing.T, h *harness.Hotaru, c fireflyCaller) {
		const id, path = "a.B$C#d:e", "/api/jobs/a.B%24C%23d%3Ae"
		c.want(404, "", "GET", path, "")
		c.want(404, "", "PUT", path, fireflyBody(id))
		c.want(201, "", "POST", "/api/jobs", fireflyBody(id, `"param.password":"hunter2"`))
		c.want(409, "", "POST", "/api/jobs", fireflyBody(id, `"name":"other"`))
		fireflyEqual(t, c.want(200, "", "GET", path, ""), "{}\n")
		c.want(200, "", "PUT", path, fireflyBody(id, `"retryMaxAttempts":2`))
		fireflyEqual(t, audited(t, client.AuditFilter{Subject: id}), []string{
			"key:team job.create default refused=false", "key:team job.declare  refused=true",
			"key:team job.declare default refused=true", "key:team job.update default refused=false",
		})
		c.want(201, "", "POST", "/api/jobs", fireflyBody("a b/c"))
		c.want(200, "", "PUT", "/api/jobs/a%20b%2Fc", fireflyBody("a b/c"))
		harness.Must(h.API.Job(t.Context(), "a%20b%2Fc"))(t)
	})
	run("let one of many replicas create, and all update", func(t *testing.T, h *harness.Hotaru, c fireflyCaller) {
		race := func(method, path, body string) map[int]int {
			statuses, counts := make([]int, 12), map[int]int{}
			var replicas sync.WaitGroup
			for i := range statuses {
				replicas.Go(func() { statuses[i], _ = c.send(method, path, body) })
			}
			replicas.Wait()
			for _, status := range statuses {
				counts[status]++
			}
			return counts
		}
		fireflyEqual(t, race("POST", "/api/jobs", fireflyBody("raced")), map[int]int{201: 1, 409: 11})
		fireflyEqual(t, race("PUT", "/api/jobs/raced", fireflyBody("raced", `"name":"new"`)), map[int]int{200: 12})
		fireflyEqual(t, harness.Must(h.API.Job(t.Context(), "raced"))(t).Status.Version, 2)
	})
	run("end only a pause that they made", func(t *testing.T, h *harness.Hotaru, c fireflyCaller) {
		paused := func() bool { return harness.Must(h.API.Job(t.Context(), "switched"))(t).Status.Pause != nil }
		pausedAfter := func(enabled string) bool {
			c.want(200, "", "PUT", "/api/jobs/switched", fireflyBody("switched", `"enabled":`+enabled))
			return paused()
		}
		c.want(201, "", "POST", "/api/jobs", fireflyBody("switched", `"enabled":false`))
		fireflyEqual(t, []bool{paused(), pausedAfter("null"), pausedAfter("true"), pausedAfter("false"), pausedAfter("true")}, []bool{true, true, false, true, false})
		harness.Must(h.API.Pause(t.Context(), "switched", api.PauseRequest{Reason: "@FireflyJob(enabled = false)"}))(t)
		fireflyEqual(t, []bool{pausedAfter("false"), pausedAfter("true")}, []bool{true, true})
	})
	run("keep secrets and follow-ups, and edit no script", func(t *testing.T, h *harness.Hotaru, c fireflyCaller) {
		c.want(201, "", "POST", "/api/jobs", fireflyBody("tended"))
		doc := harness.Must(h.API.Job(t.Context(), "tended"))(t).Job
		doc.Params, doc.SecretParams, doc.Then.Success = map[string]string{"token": "hunter2"}, []string{"token"}, []string{"next"}
		h.Apply(doc, spec.Job{ID: "next", Group: "elsewhere"})
		c.want(200, "", "PUT", "/api/jobs/tended", fireflyBody("tended"))
		c.want(403, "may not operate", "PUT", "/api/jobs/tended", fireflyBody("tended", `"name":"new"`))
		h.Apply(spec.Job{ID: "next"})
		c.want(200, "", "PUT", "/api/jobs/tended", fireflyBody("tended", `"name":"new"`))
		doc.Name = "new"
		fireflyEqual(t, harness.Must(h.API.Apply(t.Context(), api.NewApplyRequest(doc)))(t).Jobs[0].Outcome, api.Unchanged)

		h.Apply(spec.Job{ID: "scripted", Executor: "firefly", Handler: "h", Script: spec.Script{Source: "true"}})
		c.want(400, "script", "PUT", "/api/jobs/scripted", fireflyBody("scripted"))
	})
	run("reach and show nothing beyond the key", func(t *testing.T, h *harness.Hotaru, c fireflyCaller) {
		for id, doc := range map[string]spec.Job{"g": {Group: "hidden", Executor: "firefly"}, "e": {Group: "default", Executor: "hidden"}} {
			absent := c.want(404, "", "GET", "/api/jobs/"+id, "")
			doc.ID, doc.Handler = id, "h"
			h.Apply(doc)
			fireflyEqual(t, c.want(404, "", "GET", "/api/jobs/"+id, ""), absent)
			if replies := c.want(403, "", "POST", "/api/jobs", fireflyBody(id)) + c.want(403, "", "PUT", "/api/jobs/"+id, fireflyBody(id)); strings.Contains(replies, "hidden") {
				t.Errorf("the refusals say whose it is: %s", replies)
			}
			refused := " " + doc.Group + " refused=true"
			fireflyEqual(t, audited(t, client.AuditFilter{Subject: id, Actor: "key:team"}),
				[]string{"key:team job.declare" + refused, "key:team job.declare" + refused, "key:team job.read" + refused})
		}
		c.want(201, "", "POST", "/api/jobs", fireflyBody("own"))
		for member, cause := range map[string]string{`"executorName":"other"`: "is not for executor", `"groupId":"other"`: "may not edit group"} {
			c.want(403, cause, "POST", "/api/jobs", fireflyBody("new", member))
			c.want(403, cause, "PUT", "/api/jobs/own", fireflyBody("own", member))
		}
		c.want(401, "", "GET", "/api/v1/jobs/own", "")
		c.want(405, "", "GET", "/api/jobs", "")
		c.want(405, "", "DELETE", "/api/jobs/own", "")
		c.want(404, "no route", "POST", "/api/jobs/own/trigger", "")
	})
	run("take only a key that is in force", func(t *testing.T, h *harness.Hotaru, c fireflyCaller) {
		revoked := harness.Must(h.API.CreateKey(t.Context(), api.KeyRequest{Name: "old", Executors: []string{api.All}, Groups: []string{api.All}}))(t)
		fireflyEqual(t, h.API.RevokeKey(t.Context(), "old", ""), nil)
		for _, c.key = range []string{"", revoked.Secret, h.API.Token} {
			c.want(401, "not in force", "GET", "/api/jobs/own", "")
			c.want(401, "not in force", "POST", "/api/jobs", "not even JSON")
		}
		fireflyEqual(t, audited(t, client.AuditFilter{Actor: "anonymous"}), slices.Repeat([]string{"anonymous job.declare  refused=true"}, 6))
	})
	run("name what is wrong with a body", func(t *testing.T, _ *harness.Hotaru, c fireflyCaller) {
		for body, cause := range map[string]string{
			"": "not a JSON object", "null": "not a JSON object", `{"id":"a`: "not a JSON object", "{\"id\":\"\xff\"}": "not UTF-8", "{}": "executorName: is required",
			fireflyBody("bad", `"name":{}`):                "name: must be text",
			fireflyBody("bad", `"cron":"0 0 * * *"`):       "schedule.cron",
			fireflyBody("bad", `"zoneId":"Mars/Olympus"`):  "schedule.zone",
			fireflyBody("bad", `"dispatchMode":"ANYCAST"`): "BROADCAST, SHARDING, UNICAST",
		} {
			c.want(400, cause, "POST", "/api/jobs", body)
		}
		c.want(413, "1 MiB", "POST", "/api/jobs", strings.Repeat(" ", 1<<20+1))
		c.want(400, "not the id in the path", "PUT", "/api/jobs/own", fireflyBody("other"))
		c.want(400, "UTF-8", "GET", "/api/jobs/%ff", "")
		c.want(404, "", "GET", "/api/jobs/bad", "")
	})
}
