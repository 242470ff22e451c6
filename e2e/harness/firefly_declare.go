package harness

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// fireflyAnnotations has what those of example.Attributes state, by key, as the starter names it.
var fireflyAnnotations = map[string]map[string]any{
	"ticking": {"cron": "* * * * * ?"},
	"named": {
		"cron": "0 0 2 L 2 ?", "name": `月结 "bills"`, "groupId": "billing team", "zoneId": "+08:00", "param.query": "a=b", "param.columns": "x\ty\\z",
		"routingStrategy": "CONSISTENT_HASH", "routingKey": "tenant-1", "retryMaxAttempts": 3,
	},
	"disabled":  {"cron": "0 0 9 ? 2 FRI#3", "zoneId": "Asia/Shanghai", "enabled": false, "routingStrategy": "CONSISTENT_HASH"},
	"sharded":   {"dispatchMode": "SHARDING", "shardCount": 4, "completionPolicy": "QUORUM", "retryScope": "ALL_TARGETS", "routingStrategy": "RANDOM"},
	"broadcast": {"dispatchMode": "BROADCAST", "completionPolicy": "ANY_SUCCESS"},
}

// fireflyEscapes leaves tabs bare, as the starter does.
var fireflyEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// declareAll makes one try for each job where the starter makes three, so that no repeat hides a failure.
func (s *simulatedFirefly) declareAll(ctx context.Context, adminURL string) {
	s.declare(ctx, adminURL, FireflyJob, FireflyJob, nil)
	if s.Attributes {
		for key, stated := range fireflyAnnotations {
			s.declare(ctx, adminURL, FireflyAttributes+":"+key, FireflyAttributes, stated)
		}
	}
	s.print("declared")
}

func (s *simulatedFirefly) declare(ctx context.Context, adminURL, id, handler string, stated map[string]any) {
	fields := map[string]any{
		"id": id, "name": id, "groupId": "default", "executorName": s.Executor, "handlerName": handler, "cron": "0 0 0 29 2 *", "zoneId": "UTC",
		"enabled": true, "dispatchMode": "UNICAST", "routingStrategy": "ROUND_ROBIN", "completionPolicy": "ALL_SUCCESS", "shardCount": 1,
		"routingKey": "", "retryScope": "FAILED_TARGETS_ONLY", "retryMaxAttempts": 1,
	}
	maps.Copy(fields, stated)
	var members []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if text, quoted := fields[key].(string); quoted {
			fields[key] = `"` + fireflyEscapes.Replace(text) + `"`
		}
		members = append(members, fmt.Sprintf("%q:%v", key, fields[key]))
	}
	jobs, body := adminURL+"/api/jobs", "{"+strings.Join(members, ",")+"}"
	own := jobs + "/" + url.QueryEscape(id)

	status, reply := s.call(ctx, http.MethodGet, own, "")
	exists := status == http.StatusOK
	if status == http.StatusNotFound {
		status, reply = s.call(ctx, http.MethodPost, jobs, body)
		if status == http.StatusCreated {
			return
		}
		exists = status == http.StatusConflict
	}
	if exists && s.UpdateExisting {
		status, reply = s.call(ctx, http.MethodPut, own, body)
		exists = status == http.StatusOK
	}
	if !exists {
		s.print("Failed to synchronize Firefly job %s: returned HTTP %d: %s", id, status, reply)
	}
}

func (s *simulatedFirefly) call(ctx context.Context, method, address, body string) (status int, reply string) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header = http.Header{
		"X-Firefly-Integration-Key": {s.Key}, "Accept": {"application/json"}, "Content-Type": {"application/json; charset=utf-8"},
		"Connection": {"Upgrade, HTTP2-Settings"}, "Upgrade": {"h2c"}, "Http2-Settings": {"AAEAAEAAAAIAAAAA"},
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body) // It only goes into a warning.
	return response.StatusCode, string(data)
}
