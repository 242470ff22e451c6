package importing_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
)

// listedJob has the keys of Firefly 1.0's list, which escapes only quotes and backslashes.
const listedJob = `{"id":"%s","name":"%s","groupId":"billing","handlerName":"remote:ledger:com.example.Jobs#bill","executorName":"ledger",
"businessHandlerName":"com.example.Jobs#bill","schedule":"0 0 9 * * 1","zoneId":"+08:00","enabled":%t,"misfirePolicy":"FIRE_ONCE",
"concurrencyPolicy":"FORBID","dispatchMode":"SHARDING","routingStrategy":"ROUND_ROBIN","completionPolicy":"QUORUM","shardCount":3,
"routingKey":"","retryScope":"FAILED_TARGETS_ONLY","retryMaxAttempts":2,"retryInitialDelay":"PT1S","retryMultiplier":2.0,
"retryMaxDelay":"PT30S","retryOnFailure":true,"retryOnTimeout":true,"nextFireTime":"2030-01-07T01:00:00Z"}`

func fromFirefly(t *testing.T, h *harness.Hotaru) {
	const id = "com.example.Jobs#bill"
	firefly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Path == "/api/auth/login" && string(body) == `{"password":"hunter2","username":"reader"}`:
			fmt.Fprint(w, `{"accessToken":"jwt","tokenType":"Bearer"}`)
		case r.URL.Path == "/api/jobs" && r.Header.Get("Authorization") == "Bearer jwt":
			fmt.Fprintf(w, `{"jobs":[`+listedJob+","+listedJob+"]}", id+":old", id+":old", false, id, "月结\t\\\"bills\\\"\n\\\\", true)
		default:
			http.Error(w, `{"error":"unauthorized"}`, http.StatusUnauthorized)
		}
	}))
	defer firefly.Close()

	runImport(t, 5, nil, "", "firefly", firefly.URL)
	imported := runImport(t, 8, []string{"HOTARU_IMPORT_TOKEN=jwt"}, "", "firefly", firefly.URL)
	if byLogin := runImport(t, 8, nil, "hunter2\n", "firefly", firefly.URL, "-u", "reader", "--password-stdin"); byLogin != imported {
		t.Errorf("a login gave %+v, and a token %+v", byLogin, imported)
	}
	imported.Expect(t, false, "shows no job's parameters", "stopped: "+id+":old: was disabled")
	jobs := adopt(t, h, "firefly", imported, 2)
	expectSlots(t, h, jobs[0], "Mon 2 01:00, Mon 9 01:00")
	if got := jobs[0]; got.Name != "月结\t\"bills\"\n\\" || got.Handler != id || got.Dispatch.Items != 3 || got.Dispatch.Complete != "quorum" || got.Retry.Attempts != 2 {
		t.Errorf("got %+v", got)
	}

	// This is how the starter asks whether it must create its job.
	request := harness.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, h.API.URL+"/api/jobs/"+url.QueryEscape(id), nil))(t)
	request.Header.Set("X-Firefly-Integration-Key", h.Key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("the starter would be told %s", response.Status)
	}
}
