package redisdirectory_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/directorytest"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/recording"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestTheShardOfEveryReleaseIsTakenOverWhole(t *testing.T) {
	type sample struct {
		Hash    map[string]string `json:"hash"`
		Token   int64             `json:"token"`
		Entries json.RawMessage   `json:"entries"`
	}
	server := testserver.StartRedis(t)
	recording.Each(t, "shard.json", func() []byte {
		// Its holder has died, and another gateway lives on for as long as anyone runs this test.
		a, b := pair(t, server.URL())
		b.List()
		b.TTL, b.Listings[directorytest.Shard].Entries = 200*365*24*time.Hour, recording.Full[[]roster.Entry]()
		b.LeaseNone(t, at(3))
		a.Listings[directorytest.Shard].TokenFloor = directorytest.FarFloor
		s := sample{Hash: map[string]string{}, Token: exchangeAndExpire(t, a, at(4)).Token, Entries: recording.JSON(t, b.Listings[directorytest.Shard].Entries)}
		for field := range strings.FieldsSeq(server.Do(t, "HKEYS", key)) {
			s.Hash[field] = server.Do(t, "HGET", key, field)
		}
		return append(recording.JSON(t, s), '\n')
	}, func(t *testing.T, recorded []byte) {
		var s sample
		recording.Must(t, json.Unmarshal(recorded, &s))
		server.Do(t, "FLUSHALL")
		server.Do(t, "HSET", key, "ofALaterRelease", "x")
		for field, value := range s.Hash {
			server.Do(t, "HSET", key, field, strings.ReplaceAll(value, `{"executor"`, `{"ofALaterRelease":[{}],"executor"`))
		}
		held := directorytest.NewGateway("c", open(t, server.URL())).LeaseAll(t, at(5))
		recording.WantWhole(t, s.Entries, held.Entries)
		if held.Token <= s.Token {
			t.Errorf("token %d became %d", s.Token, held.Token)
		}
	})
}

func TestAShardOfALaterFormatIsNeitherHeldNorChanged(t *testing.T) {
	server := testserver.StartRedis(t)
	a := gateway(t, "a", server.URL())
	a.LeaseAll(t, at(1))
	server.Do(t, "HINCRBY", key, "format", "1")
	before := server.Do(t, "HGETALL", key)

	a.List("a2")
	held, err := exchange(t, a, at(2), time.Minute)
	if len(held) != len(a.Listings)-1 || err == nil || !strings.Contains(err.Error(), "upgrade this gateway") {
		t.Errorf("it holds %d shards: %v", len(held), err)
	}
	if err := a.Directory.Withdraw(t.Context(), a.ID, at(3)); err == nil || server.Do(t, "HGETALL", key) != before {
		t.Errorf("the shard has changed, and withdrawing gives %v", err)
	}
}
