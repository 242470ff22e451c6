package redisdirectory_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/directorytest"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestTheOneHolderMergesEveryGatewaysSessions(t *testing.T) {
	a, b := pair(t, testserver.RedisURL(t))
	before := a.LeaseAll(t, at(3))
	want(t, before, at(2), "a1", "b1")

	b.List("b2", "b3")
	b.LeaseNone(t, at(4))
	after := a.LeaseAll(t, at(5))
	want(t, after, at(2), "a1", "b2", "b3")
	if after.Token != before.Token || after.Revision == before.Revision {
		t.Errorf("%+v became %+v; want a new revision under the same token", before, after)
	}
}

func TestALeaseIsTakenOverOnlyOnceItHasRunOut(t *testing.T) {
	a, b := pair(t, testserver.RedisURL(t))
	a.TTL = 300 * time.Millisecond
	began := time.Now()
	before := a.LeaseAll(t, at(3))
	after := awaitLease(t, b, at(4))
	if waited := time.Since(began); waited < a.TTL {
		t.Errorf("taken over after %s of %s", waited, a.TTL)
	}
	wantNewToken(t, before, after)
	want(t, after, at(4), "b1")
}

func TestAWithdrawnLeaseIsTakenOverAtOnce(t *testing.T) {
	a, b := pair(t, testserver.RedisURL(t))
	before := a.LeaseAll(t, at(3))
	a.Withdraw(t, at(4))
	after := b.LeaseAll(t, at(5))
	wantNewToken(t, before, after)
	want(t, after, at(4), "b1")
}

func TestAFormerHolderNeitherLeasesNorSweeps(t *testing.T) {
	server := testserver.StartRedis(t)
	a, b := pair(t, server.URL())
	exchangeAndExpire(t, a, at(3))
	before := b.LeaseAll(t, at(4))

	a.Withdraw(t, at(5))
	want(t, b.LeaseAll(t, at(6)), at(4), "b1")

	exchangeAndExpire(t, gateway(t, "c", server.URL()), at(7))
	a.Listings[directorytest.Shard].TokenFloor = directorytest.FarFloor
	a.LeaseNone(t, at(8))
	if server.Do(t, "HEXISTS", key, "entries:c") != "1" {
		t.Error("a gateway without the lease swept another")
	}
	after := b.LeaseAll(t, at(9))
	want(t, after, at(9), "a1", "b1")
	if after.Token != before.Token {
		t.Errorf("token %d became %d", before.Token, after.Token)
	}
}

func TestASweptGatewayLeavesNothingAndCanComeBack(t *testing.T) {
	server := testserver.StartRedis(t)
	a, b := pair(t, server.URL())
	exchangeAndExpire(t, b, at(3))
	want(t, a.LeaseAll(t, at(4)), at(4), "a1")
	if fields := server.Do(t, "HKEYS", key); strings.Contains(fields, ":b") {
		t.Errorf("left behind: %q", fields)
	}
	b.LeaseNone(t, at(5))
	want(t, a.LeaseAll(t, at(6)), at(5), "a1", "b1")
}

func TestComingBackBeforeTheSweepDisturbsToo(t *testing.T) {
	a, b := pair(t, testserver.RedisURL(t))
	exchangeAndExpire(t, b, at(3))
	b.LeaseNone(t, at(4))
	want(t, a.LeaseAll(t, at(5)), at(4), "a1", "b1")
}

func TestALeaseThatRanOutGetsANewTokenForTheSameGateway(t *testing.T) {
	a := gateway(t, "a", testserver.RedisURL(t))
	before := exchangeAndExpire(t, a, at(1))
	after := a.LeaseAll(t, at(2))
	wantNewToken(t, before, after)
	want(t, after, at(2), "a1")
}

func TestALateListingDoesNotReplaceANewerOne(t *testing.T) {
	url := testserver.RedisURL(t)
	a, b := pair(t, url)
	b.List("b2")
	b.LeaseNone(t, at(3))
	gateway(t, "b", url).LeaseNone(t, at(2))
	want(t, a.LeaseAll(t, at(4)), at(2), "a1", "b2")
}

func TestAGatewayWhoseClockIsBehindDoesNotMoveTheDisturbanceBack(t *testing.T) {
	a, b := pair(t, testserver.RedisURL(t))
	a.Withdraw(t, at(0))
	want(t, b.LeaseAll(t, at(0)), at(2), "b1")
}

func TestPrefixesKeepInstallationsApart(t *testing.T) {
	a, b := gateway(t, "a", testserver.RedisURL(t)), gateway(t, "b", testserver.RedisURL(t))
	a.LeaseAll(t, at(1))
	want(t, b.LeaseAll(t, at(2)), at(2), "b1")
	want(t, a.LeaseAll(t, at(3)), at(1), "a1")
}

func TestAQuietBeatTransfersNoEntries(t *testing.T) {
	server := testserver.StartRedis(t)
	a := gateway(t, "a", server.URL())
	big := strings.Repeat("x", 1<<20)
	a.List(big)
	a.LeaseAll(t, at(1))
	server.Do(t, "CONFIG", "RESETSTAT")
	want(t, a.LeaseAll(t, at(2)), at(1), big)
	for _, counter := range []string{"total_net_input_bytes:", "total_net_output_bytes:"} {
		_, rest, _ := strings.Cut(server.Do(t, "INFO", "stats"), counter)
		if count, _, _ := strings.Cut(rest, "\r"); count == "" || len(count) > 4 {
			t.Errorf("%s%s, want under 10000", counter, count)
		}
	}
}
