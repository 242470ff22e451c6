// Package directorytest is the conformance suite of app.Directory: what every
// adapter owes a gateway that has no peers.
package directorytest

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
)

// Run tests an adapter. Each call of open returns an empty directory.
func Run(t *testing.T, open func(*testing.T) app.Directory) {
	for name, test := range map[string]func(*testing.T, *Gateway){
		"a lone gateway holds every shard":           holdsEveryShard,
		"a renewal changes nothing":                  renewalChangesNothing,
		"entries and revision follow the listing":    entriesFollowTheListing,
		"a first token exceeds the floor":            firstTokenExceedsTheFloor,
		"only a floor above the token replaces it":   floorReplacesALowerToken,
		"coming back takes a new token and disturbs": comingBackDisturbs,
		"the time of disturbance never moves back":   disturbanceNeverMovesBack,
		"withdrawing a stranger is harmless":         withdrawingAStrangerIsHarmless,
		"the greatest commit token is kept":          greatestCommitTokenIsKept,
	} {
		t.Run(name, func(t *testing.T) { test(t, NewGateway("a", open(t))) })
	}
}

func holdsEveryShard(t *testing.T, g *Gateway) {
	g.List("a1")
	held := g.Beat(t, At(1))
	for shard, listing := range g.Listings {
		if h := held[shard]; h.Token <= 0 || !h.DisturbedAt.Equal(At(1)) || len(h.Entries) != len(listing.Entries) {
			t.Errorf("shard %d: %+v; want a token, the time of joining and %d entries", shard, h, len(listing.Entries))
		}
	}
}

func renewalChangesNothing(t *testing.T, g *Gateway) {
	g.List("a1")
	first, second := g.Hold(t, At(1)), g.Hold(t, At(2))
	if second.Token != first.Token || second.Revision != first.Revision {
		t.Errorf("%+v became %+v", first, second)
	}
	Want(t, second, At(1), "a1")
}

func entriesFollowTheListing(t *testing.T, g *Gateway) {
	last := g.Hold(t, At(1))
	for _, sessions := range [][]string{{"a1"}, {"a1", "a2"}, {"a3"}, nil} {
		g.List(sessions...)
		next := g.Hold(t, At(2))
		Want(t, next, At(1), sessions...)
		if next.Revision == last.Revision || next.Token != last.Token {
			t.Errorf("%+v became %+v; want a new revision under the same token", last, next)
		}
		last = next
	}
}

func firstTokenExceedsTheFloor(t *testing.T, g *Gateway) {
	g.Listings[0].Floor, g.Listings[1].Floor = 1, FarFloor
	held := g.Beat(t, At(1))
	for shard, listing := range g.Listings {
		if held[shard].Token <= listing.Floor {
			t.Errorf("shard %d: token %d, floor %d", shard, held[shard].Token, listing.Floor)
		}
	}
}

func floorReplacesALowerToken(t *testing.T, g *Gateway) {
	before := g.Beat(t, At(1))
	for shard := range g.Listings {
		g.Listings[shard].Floor = before[shard].Token // it has heard its own roster
	}
	g.Listings[Shard].Floor = FarFloor
	after := g.Beat(t, At(2))
	for shard := range g.Listings {
		if token := after[shard].Token; shard == Shard && token <= FarFloor || shard != Shard && token != before[shard].Token {
			t.Errorf("shard %d: token %d became %d with floor %d", shard, before[shard].Token, token, g.Listings[shard].Floor)
		}
	}
}

func comingBackDisturbs(t *testing.T, g *Gateway) {
	g.List("a1")
	before := g.Hold(t, At(1))
	g.Withdraw(t, At(2))
	after := g.Hold(t, At(3))
	Want(t, after, At(3), "a1")
	WantNewToken(t, before, after)
}

func disturbanceNeverMovesBack(t *testing.T, g *Gateway) {
	g.Hold(t, At(5))
	g.Withdraw(t, At(6))
	held := g.Hold(t, At(6).Add(-time.Hour))
	Want(t, held, At(6))
	if held.DisturbedAt.Equal(At(6)) {
		t.Error("a disturbance after the clock was set back does not show")
	}
}

func withdrawingAStrangerIsHarmless(t *testing.T, g *Gateway) {
	g.Withdraw(t, At(9))
	Want(t, g.Hold(t, At(1)), At(1))
}

func greatestCommitTokenIsKept(t *testing.T, g *Gateway) {
	for _, step := range []struct{ listed, want string }{{"", ""}, {"09ff", "09ff"}, {"0a00", "0a00"}, {"09ff", "0a00"}, {"", "0a00"}} {
		g.Listings[Shard].CommitToken = step.listed
		if got := g.Hold(t, At(1)).CommitToken; got != step.want {
			t.Errorf("after listing %q it is %q, want %q", step.listed, got, step.want)
		}
		g.Withdraw(t, At(1))
	}
}
