// Package directorytest is the conformance suite of app.Directory. It covers a gateway that has no peers.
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
		"withdrawing a stranger is harmless":         withdrawingAnUnknownGatewayIsHarmless,
		"the greatest commit token is kept":          greatestCommitTokenIsKept,
	} {
		t.Run(name, func(t *testing.T) { test(t, NewGateway("a", open(t))) })
	}
}

func holdsEveryShard(t *testing.T, g *Gateway) {
	g.List("a1")
	held := g.Exchange(t, At(1))
	for shard, listing := range g.Listings {
		if h := held[shard]; h.Token <= 0 || !h.DisturbedAt.Equal(At(1)) || len(h.Entries) != len(listing.Entries) {
			t.Errorf("shard %d: %+v; want a token, the time of joining and %d entries", shard, h, len(listing.Entries))
		}
	}
}

func renewalChangesNothing(t *testing.T, g *Gateway) {
	g.List("a1")
	first, second := g.LeaseAll(t, At(1)), g.LeaseAll(t, At(2))
	if second.Token != first.Token || second.Revision != first.Revision {
		t.Errorf("%+v became %+v", first, second)
	}
	Want(t, second, At(1), "a1")
}

func entriesFollowTheListing(t *testing.T, g *Gateway) {
	last := g.LeaseAll(t, At(1))
	for _, sessions := range [][]string{{"a1"}, {"a1", "a2"}, {"a3"}, nil} {
		g.List(sessions...)
		next := g.LeaseAll(t, At(2))
		Want(t, next, At(1), sessions...)
		if next.Revision == last.Revision || next.Token != last.Token {
			t.Errorf("%+v became %+v; want a new revision under the same token", last, next)
		}
		last = next
	}
}

func firstTokenExceedsTheFloor(t *testing.T, g *Gateway) {
	g.Listings[0].TokenFloor, g.Listings[1].TokenFloor = 1, FarFloor
	held := g.Exchange(t, At(1))
	for shard, listing := range g.Listings {
		if held[shard].Token <= listing.TokenFloor {
			t.Errorf("shard %d: token %d, floor %d", shard, held[shard].Token, listing.TokenFloor)
		}
	}
}

func floorReplacesALowerToken(t *testing.T, g *Gateway) {
	before := g.Exchange(t, At(1))
	for shard := range g.Listings {
		g.Listings[shard].TokenFloor = before[shard].Token // it has heard its own roster
	}
	g.Listings[Shard].TokenFloor = FarFloor
	after := g.Exchange(t, At(2))
	for shard := range g.Listings {
		if token := after[shard].Token; shard == Shard && token <= FarFloor || shard != Shard && token != before[shard].Token {
			t.Errorf("shard %d: token %d became %d with floor %d", shard, before[shard].Token, token, g.Listings[shard].TokenFloor)
		}
	}
}

func comingBackDisturbs(t *testing.T, g *Gateway) {
	g.List("a1")
	before := g.LeaseAll(t, At(1))
	g.Withdraw(t, At(2))
	after := g.LeaseAll(t, At(3))
	Want(t, after, At(3), "a1")
	WantNewToken(t, before, after)
}

func disturbanceNeverMovesBack(t *testing.T, g *Gateway) {
	g.LeaseAll(t, At(5))
	g.Withdraw(t, At(6))
	held := g.LeaseAll(t, At(6).Add(-time.Hour))
	Want(t, held, At(6))
	if held.DisturbedAt.Equal(At(6)) {
		t.Error("a disturbance after the clock was set back does not show")
	}
}

func withdrawingAnUnknownGatewayIsHarmless(t *testing.T, g *Gateway) {
	g.Withdraw(t, At(9))
	Want(t, g.LeaseAll(t, At(1)), At(1))
}

func greatestCommitTokenIsKept(t *testing.T, g *Gateway) {
	for _, step := range []struct{ listed, want string }{{"", ""}, {"09ff", "09ff"}, {"0a00", "0a00"}, {"09ff", "0a00"}, {"", "0a00"}} {
		g.Listings[Shard].CommitToken = step.listed
		if got := g.LeaseAll(t, At(1)).CommitToken; got != step.want {
			t.Errorf("after listing %q it is %q, want %q", step.listed, got, step.want)
		}
		g.Withdraw(t, At(1))
	}
}
