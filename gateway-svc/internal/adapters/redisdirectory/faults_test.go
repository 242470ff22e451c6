package redisdirectory_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/directorytest"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestTokensRiseAndListingsReturnAfterAFlush(t *testing.T) {
	server := testserver.StartRedis(t)
	a, b := pair(t, server.URL())
	before := a.LeaseAll(t, at(3))
	server.Flush(t)
	server.Do(t, "SCRIPT", "FLUSH")

	after := b.LeaseAll(t, at(4))
	wantNewToken(t, before, after)
	want(t, after, at(4), "b1")
	a.LeaseNone(t, at(5))
	want(t, b.LeaseAll(t, at(6)), at(5), "a1", "b1")
}

func TestTokensFarAheadOfTheClockRiseAcrossFlushes(t *testing.T) {
	server := testserver.StartRedis(t)
	a, b := pair(t, server.URL())
	a.Listings[directorytest.Shard].TokenFloor = directorytest.FarFloor
	first := a.LeaseAll(t, at(3))

	server.Flush(t)
	second := a.LeaseAll(t, at(4)) // it has not heard its own roster
	wantNewToken(t, first, second)
	want(t, second, at(4), "a1")

	server.Flush(t)
	b.Listings[directorytest.Shard].TokenFloor = second.Token
	third := b.LeaseAll(t, at(5))
	wantNewToken(t, second, third)

	b.Withdraw(t, at(6))
	wantNewToken(t, third, gateway(t, "c", server.URL()).LeaseAll(t, at(7)))
}

func TestTokensRiseAcrossARestart(t *testing.T) {
	for _, setting := range []string{"appendonly no", "appendonly yes"} {
		t.Run(setting, func(t *testing.T) {
			server := testserver.StartRedis(t, setting)
			a := gateway(t, "a", server.URL())
			before := exchangeAndExpire(t, a, at(1))
			server.Stop(t)
			if held, err := exchange(t, a, at(2), time.Minute); err == nil || len(held) > 0 {
				t.Fatalf("without Redis: %v, %v", held, err)
			}
			if err := a.Directory.Withdraw(t.Context(), a.ID, at(2)); err == nil {
				t.Error("withdrew without Redis")
			}
			server.Start(t)
			after := awaitLease(t, a, at(3))
			wantNewToken(t, before, after)
			want(t, after, at(3), "a1")
		})
	}
}

func TestRedisNeedNotBeUpAtFirst(t *testing.T) {
	server := testserver.StartRedis(t)
	server.Stop(t)
	a := gateway(t, "a", server.URL())
	server.Start(t)
	want(t, a.LeaseAll(t, at(1)), at(1), "a1")
}

func TestADeadlineEndsACallThatRedisDoesNotAnswer(t *testing.T) {
	server := testserver.StartRedis(t)
	a := gateway(t, "a", server.URL())
	a.LeaseAll(t, at(1))
	server.Do(t, "CLIENT", "PAUSE", "60000", "WRITE")
	began := time.Now()
	// Left to itself, the client waits for 5 s.
	if _, err := exchange(t, a, at(2), 100*time.Millisecond); err == nil || time.Since(began) > 4*time.Second {
		t.Errorf("after %s: %v", time.Since(began), err)
	}
	server.Do(t, "CLIENT", "UNPAUSE")
	want(t, a.LeaseAll(t, at(3)), at(1), "a1")
}

func TestAClockSetBackDoesNotKeepADeadHolderAlive(t *testing.T) {
	server := testserver.StartRedis(t)
	_, b := pair(t, server.URL())
	server.Do(t, "HSET", key, "alive:a", fmt.Sprint(time.Now().Add(time.Hour).UnixMicro(), 4_000_000))
	want(t, b.Exchange(t, at(3))[directorytest.Shard], at(3), "b1")
}

func TestAnUnreadableListingKeepsTheShardDisturbedUntilItIsReplaced(t *testing.T) {
	for _, listing := range []string{"not JSON", `[{"executor":"without a session"}]`} {
		t.Run(listing, func(t *testing.T) {
			server := testserver.StartRedis(t)
			a, b := pair(t, server.URL())
			server.Do(t, "HSET", key, "entries:b", listing)
			want(t, a.LeaseAll(t, at(3)), at(3), "a1")
			want(t, a.LeaseAll(t, at(4)), at(4), "a1")

			b.List("b2")
			b.LeaseNone(t, at(5))
			want(t, a.LeaseAll(t, at(6)), at(6), "a1", "b2")
			want(t, a.LeaseAll(t, at(7)), at(6), "a1", "b2")
		})
	}
}

func TestABrokenShardDoesNotHoldUpTheOthers(t *testing.T) {
	server := testserver.StartRedis(t)
	server.Do(t, "SET", "hotaru:{shard:0}", "not a hash")
	a := gateway(t, "a", server.URL())
	held, err := exchange(t, a, at(1), time.Minute)
	if len(held) != len(a.Listings)-1 || err == nil || !strings.Contains(err.Error(), "WRONGTYPE") {
		t.Errorf("%d shards, %v; want all but one, and the cause", len(held), err)
	}
}

// A server that lacks AUTH would quote the password in the same way.
func TestAnErrorDoesNotQuoteTheArgumentsOfACommandThatRedisLacks(t *testing.T) {
	server := testserver.StartRedis(t, `rename-command EVAL ""`)
	_, err := exchange(t, gateway(t, "a", server.URL()), at(1), time.Minute)
	if !strings.HasSuffix(fmt.Sprint(err), "unknown command 'eval'") {
		t.Errorf("got %v", err)
	}
}
