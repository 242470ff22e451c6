package upgrade_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/release"
	"github.com/hotaru/hotaru/shared/testserver"
)

var recorded = flag.String("record", "", "record what this build writes and says as a release, such as 0.2.0")

// script has the calls and frames of which a release's answers are recorded.
const script = "testdata/script.jsonl"

// anonymous keeps the name of the host, which the ids of nodes have, out of a recording.
var anonymous = []string{"unshare", "--user", "--map-root-user", "--uts", "sh", "-c", `hostname recorded && exec "$@"`, "sh"}

// Without -record this only checks that the script is fit for the next release.
func TestRecord(t *testing.T) {
	checkScriptCallsEveryRoute(t)
	if *recorded == "" {
		return
	}
	folder, draft := filepath.Join("testdata", *recorded), t.TempDir()
	if *recorded != release.Version {
		t.Fatalf("this build is %s, not %q; set the version in shared/release first", release.Version, *recorded)
	}
	if _, err := os.Stat(folder); err == nil {
		t.Fatalf("%s exists; if that version is not released yet, delete the folder first", folder)
	}
	write(t, filepath.Join(draft, "migrations.txt"), []byte(migrationSums(t)))
	t.Run("exchanges", func(t *testing.T) { recordExchanges(t, draft) })
	testserver.Databases(t, func(t *testing.T, store database.Config) { recordData(t, store, draft) })
	t.Run("events", func(t *testing.T) { recordEvents(t, draft) })
	if files := harness.Must(os.ReadDir(draft))(t); t.Failed() || len(files) != 8 {
		t.Fatalf("nothing is recorded, since a part failed or was skipped; there was only %v", files)
	}
	check(t, os.CopyFS(folder, os.DirFS(draft)))
}

func checkScriptCallsEveryRoute(t *testing.T) {
	exchanges := readExchanges(t, script)
	for path, methods := range load[struct{ Paths map[string]map[string]any }](t, "../../contracts", "openapi.json").Paths {
		for method := range methods {
			route := regexp.MustCompile("^" + strings.ToUpper(method) + " " + strings.ReplaceAll(path, "{id}", "[^/]+") + `(\?|$)`)
			if !slices.ContainsFunc(exchanges, func(e exchange) bool { return route.MatchString(e.Call) }) {
				t.Errorf("%s does not call %s %s; add a line", script, method, path)
			}
		}
	}
}

func recordData(t *testing.T, store database.Config, folder string) {
	h, server, url := harness.Launch(t, anonymous, store, "HOTARU_ADMIN_PASSWORD="+adminPassword, "HOTARU_INTEGRATION_KEY="+firstKey, "HOTARU_SHARDS=2")
	h.Password, h.Key = adminPassword, firstKey
	h.LogIn(url)
	was := populate(t, h)
	// A crash leaves more behind than a clean stop does, such as the journal.
	server.Kill()
	if rows := execute(t, store, "scheduler", `UPDATE journal SET shard = shard`); rows == 0 {
		t.Fatal("the burst has left nothing in the journal")
	}
	save(t, store, folder)

	// Each reply has one line, which keeps the file small.
	var replies [][]byte
	for _, path := range slices.Sorted(maps.Keys(was.Replies)) {
		replies = append(replies, fmt.Appendf(nil, "\n\t\t%q: %s", path, bytes.TrimSpace(encode(t, was.Replies[path]))))
	}
	was.Replies = nil
	head := bytes.TrimSuffix(harness.Must(json.MarshalIndent(was, "", "\t"))(t), []byte("null\n}"))
	write(t, filepath.Join(folder, storeName(store)+".json"), fmt.Appendf(head, "{%s\n\t}\n}\n", bytes.Join(replies, []byte(","))))
}

func recordEvents(t *testing.T, folder string) {
	brokers := testserver.KafkaBrokers(t)
	h, _, url := harness.Launch(t, anonymous, database.Config{DataDir: t.TempDir()}, "HOTARU_KAFKA_BROKERS="+brokers[0], "HOTARU_KAFKA_NAMESPACE=recorded")
	h.LogIn(url)
	apply(h, "billing", spec.Job{ID: "账单#daily", Group: "billing", Retry: spec.Retry{Attempts: 2, Backoff: "10ms"}})
	id := h.Trigger("账单#daily", "fail", "the ledger is closed")
	h.RunExecutor("billing", 1, h.Key, work)
	h.AwaitState(id, api.Failed)
	var lines []byte
	for _, record := range harness.AwaitEvents(t, brokers, "recorded", id) {
		lines = append(lines, record.Value...)
	}
	write(t, filepath.Join(folder, "events.jsonl"), lines)
}
