package redisdirectory_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/directorytest"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestSentinelLeadsToTheNewMaster(t *testing.T) {
	t.Parallel()
	group := testserver.StartRedisSentinel(t)
	// The first sentinel is down, so only addr leads anywhere.
	u := parse(t, group.URL())
	u.Host, u.RawQuery = testserver.FreeAddr(t), u.RawQuery+"&addr="+u.Host
	a, b := pair(t, u.String())
	want(t, a.LeaseAll(t, at(3)), at(2), "a1", "b1")
	a.TTL = time.Second
	before := a.LeaseAll(t, at(3))
	group.Master.Do(t, "WAIT", "1", "10000")

	group.Master.Stop(t)
	after := awaitLease(t, b, at(4))
	wantNewToken(t, before, after)
	want(t, after, at(4), "b1")
	if holder := group.Replica.Do(t, "HGET", key, "holder"); holder != "b" {
		t.Errorf("the promoted replica has the holder %q", holder)
	}
}

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := testserver.StartRedisCluster(t)
	t.Run("conformance", func(t *testing.T) {
		directorytest.Run(t, func(t *testing.T) app.Directory {
			for _, node := range cluster.Nodes {
				node.Flush(t)
			}
			return open(t, cluster.URL()+"&prefix=conformance")
		})
	})

	a, b := pair(t, cluster.URL())
	want(t, a.LeaseAll(t, at(3)), at(2), "a1", "b1")
	before := a.Exchange(t, at(3))
	lost := cluster.Nodes[0]
	count := len(strings.Fields(lost.Do(t, "KEYS", "hotaru:*")))
	lost.Stop(t)
	if held, err := exchange(t, a, at(4), time.Minute); err == nil || count == 0 || len(held) != len(before)-count || len(held) == 0 {
		t.Fatalf("without the node of %d shards: %d held, %v", count, len(held), err)
	}

	lost.Start(t)
	awaitLease(t, a, at(5))
	risen := 0
	for shard, after := range a.Exchange(t, at(5)) {
		if after.Token > before[shard].Token {
			risen++
		}
	}
	if risen != count {
		t.Errorf("%d tokens rose, want the %d of the node that came back empty", risen, count)
	}
	a.Withdraw(t, at(6))
	want(t, awaitLease(t, b, at(6)), at(6), "b1")
}

func TestTLSChecksTheCertificateUnlessToldNotTo(t *testing.T) {
	url := testserver.StartRedisTLS(t, testserver.NewCertificates(t))
	if _, err := exchange(t, gateway(t, "a", url), at(1), time.Minute); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown authority: %v", err)
	}
	want(t, gateway(t, "a", url+"?skip_verify=true").LeaseAll(t, at(1)), at(1), "a1")
}

func parse(t *testing.T, rawURL string) *url.URL {
	t.Helper()
	u, err := url.Parse(rawURL)
	if err != nil {
		t.Fatal(err)
	}
	return u
}
