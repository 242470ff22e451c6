package redisdirectory_test

import (
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/redisdirectory"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestABadURLIsRefusedWithTheCauseAndWithoutThePassword(t *testing.T) {
	const host = "127.0.0.1:1"
	for rawURL, cause := range map[string]string{
		"":                              "must start with",
		"hunter2@" + host:               "malformed",
		"http://:hunter2@" + host:       "must start with",
		"redis://:hunter2@":             "one host",
		"redis://:hunter2@a,b:1":        "one host",
		"redis://:hunter2%zz@" + host:   "percent-encode",
		"redis://:hunter2/x@" + host:    "percent-encode",
		"redis://me:1/hunter2@" + host:  "percent-encode",
		"redis://me:1?hunter2@" + host:  "percent-encode",
		"redis://me:1#hunter2@" + host:  "percent-encode",
		"redis://" + host + "/hunter2":  "database number",
		"redis://" + host + "?hunter2":  "unknown parameter",
		"redis://" + host + "?addr=b:1": "unknown parameter",

		"redis://:hunter2@" + host + "?prefix=":                              "prefix",
		"redis://:hunter2@" + host + "?prefix={a}":                           "prefix",
		"redis://:hunter2@" + host + "?skip_verify=true":                     "only with TLS",
		"redis://:hunter2@" + host + "?master_name=":                         "master_name is empty",
		"redis://:hunter2@" + host + "?master_name=m&addr=hunter2":           "host:port",
		"redis://:hunter2@" + host + "?master_name=m&route_by_latency=true":  "unknown parameter",
		"redis+cluster://:hunter2@" + host + "/1":                            "database 0",
		"redis+cluster://:hunter2@" + host + "?master_name=m&password=other": "unknown parameter",
	} {
		_, err := redisdirectory.Open(rawURL, slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q): %v; want %q and no password", rawURL, err, cause)
		}
	}
}

func TestEachFormOpensWithoutRedisAndNamesTheAddressThatFails(t *testing.T) {
	addr := testserver.FreeAddr(t)
	for _, form := range []string{
		"redis://me:hunter2@ADDR/2?prefix=a:b",
		"rediss://:hunter2@ADDR",
		"rediss://ADDR?master_name=m&addr=ADDR&username=me&password=hunter2",
		"rediss+cluster://:hunter2@ADDR?addr=ADDR",
	} {
		_, err := exchange(t, gateway(t, "a", strings.ReplaceAll(form, "ADDR", addr)), at(1), time.Minute)
		if err == nil || !strings.Contains(err.Error(), addr) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v; want the address and no password", form, err)
		}
	}
}

func TestAWrongPasswordIsReportedButNotShown(t *testing.T) {
	u := parse(t, testserver.RedisURL(t))
	u.User = url.UserPassword("", "hunter2")
	_, err := exchange(t, gateway(t, "a", u.String()), at(1), time.Minute)
	if err == nil || !strings.Contains(err.Error(), "WRONGPASS") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestTheDocumentedRightsAreEnough(t *testing.T) {
	server := testserver.StartRedis(t,
		"user gateway on >p@ss/word ~hotaru:* +eval +evalsha +time +hget +hset +hdel +hexists +hkeys +hincrby +select")
	u := parse(t, server.URL())
	u.User, u.Path = url.UserPassword("gateway", "p@ss/word"), "/2"
	a, b := pair(t, u.String())
	a.Withdraw(t, at(3))
	want(t, b.LeaseAll(t, at(4)), at(3), "b1")
	if keyspace := server.Do(t, "INFO", "keyspace"); !strings.Contains(keyspace, "db2:keys=16,") {
		t.Errorf("want one key for each shard in database 2: %s", keyspace)
	}
}
