package balance_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
)

// picture has one letter for each shard: its holder, or "-". Nodes are oldest first.
func picture(holders string, nodes ...balance.Node) balance.Cluster {
	c := balance.Cluster{Nodes: nodes}
	for i := range nodes {
		nodes[i].StartedAt = time.Unix(int64(i), 0)
	}
	for _, owner := range holders {
		c.Shards = append(c.Shards, balance.Holder{Owner: strings.Trim(string(owner), "-")})
	}
	return c
}

// plan draws who wants each shard, and fails if that could cause a fight.
func plan(t *testing.T, c balance.Cluster) string {
	t.Helper()
	wanters := []byte(strings.Repeat("-", len(c.Shards)))
	for _, node := range c.Nodes {
		for shard, wanted := range c.Wanted(node.ID) {
			if !wanted {
				continue
			}
			heldByAnother := slices.ContainsFunc(c.Nodes, func(other balance.Node) bool {
				return other.ID != node.ID && other.ID == c.Shards[shard].Owner
			})
			if wanters[shard] != '-' || heldByAnother {
				t.Fatalf("%s wants shard %d, which another node wants or holds: %+v", node.ID, shard, c)
			}
			wanters[shard] = node.ID[0]
		}
	}
	return string(wanters)
}

func TestPlanFollowsTheNodes(t *testing.T) {
	a, b, c := balance.Node{ID: "a"}, balance.Node{ID: "b"}, balance.Node{ID: "c"}
	lone := func(n balance.Node) balance.Node { n.AllOrNone = true; return n }
	draining := func(n balance.Node) balance.Node { n.Draining = true; return n }
	for name, row := range map[string]struct {
		cluster balance.Cluster
		want    string
	}{
		"the oldest gets the odd shard":           {picture("-----", b, a), "bbbaa"},
		"an even cluster stays as it is":          {picture("babab", a, b), "babab"},
		"a newcomer waits for the release":        {picture("aaaaaa", a, b), "aaa---"},
		"only a dead node's shards move":          {picture("abcabc", a, b), "abaabb"},
		"spare nodes hold nothing":                {picture("--", a, b, c), "ab"},
		"a draining node lets go":                 {picture("aabb", draining(a), b), "--bb"},
		"others take what it released":            {picture("--bb", draining(a), b), "bbbb"},
		"all work on if all are draining":         {picture("aab-", draining(a), draining(b)), "aabb"},
		"the oldest all-or-none node takes all":   {picture("----", lone(b), lone(a)), "bbbb"},
		"an older standby displaces nobody":       {picture("bbbb", lone(a), lone(b)), "bbbb"},
		"a standby takes over from the dead":      {picture("aaaa", lone(b)), "bbbb"},
		"a standby takes over from a drain":       {picture("----", draining(lone(a)), lone(b)), "bbbb"},
		"a split is settled for the larger part":  {picture("abbb", lone(a), lone(b)), "-bbb"},
		"all-or-none stands by a working cluster": {picture("bbc-", lone(a), b, c), "bbcc"},
		"a cluster stands by all-or-none":         {picture("ccc-", a, b, lone(c)), "cccc"},
	} {
		if got := plan(t, row.cluster); got != row.want {
			t.Errorf("%s: the plan is %s, want %s", name, got, row.want)
		}
	}
}

func TestNodeThatIsNotLiveWantsNothing(t *testing.T) {
	for _, c := range []balance.Cluster{picture("aa--"), picture("aa--", balance.Node{ID: "b"})} {
		if wanted := c.Wanted("a"); len(wanted) != 4 || slices.Contains(wanted, true) {
			t.Errorf("in %+v it wants %v", c, wanted)
		}
	}
}

func TestNodesConvergeToEvenSharesAndNeverWantTheSameShard(t *testing.T) {
	r := rand.New(rand.NewPCG(2026, 1))
	for range 1000 {
		nodes, lonely := make([]balance.Node, 1+r.IntN(6)), r.IntN(3) == 0
		for i := range nodes {
			nodes[i] = balance.Node{ID: string(rune('a' + i)), Draining: r.IntN(5) == 0, AllOrNone: lonely && r.IntN(2) == 0}
		}
		holders, letters := make([]byte, 1+r.IntN(40)), 1+r.IntN(8)
		for i := range holders {
			holders[i] = "a-bcdefg"[r.IntN(letters)]
		}
		c := picture(string(holders), nodes...)
		settle(t, r, c)
		checkShares(t, c)
	}
}

// settle lets the nodes act on their plans, in any order, until none has cause to.
func settle(t *testing.T, r *rand.Rand, c balance.Cluster) {
	t.Helper()
	const maxRounds = 6
	for range maxRounds {
		before := slices.Clone(c.Shards)
		for _, i := range r.Perm(len(c.Nodes)) {
			id := c.Nodes[i].ID
			for shard, wanter := range plan(t, c) {
				if string(wanter) == id {
					c.Shards[shard].Owner = id
				} else if c.Shards[shard].Owner == id {
					c.Shards[shard].Owner = ""
				}
			}
		}
		if slices.Equal(before, c.Shards) {
			return
		}
	}
	t.Fatalf("shards still move after %d rounds: %+v", maxRounds, c)
}

func checkShares(t *testing.T, c balance.Cluster) {
	t.Helper()
	holders := plan(t, c)
	allDraining := !slices.ContainsFunc(c.Nodes, func(n balance.Node) bool { return !n.Draining })
	var shares []int
	for _, node := range c.Nodes {
		held, resting := strings.Count(holders, node.ID), node.Draining && !allDraining
		switch {
		case node.AllOrNone && !resting && held == len(holders):
			return
		case !node.AllOrNone && !resting:
			shares = append(shares, held)
		case held > 0:
			t.Fatalf("%+v holds part of %s", node, holders)
		}
	}
	if strings.Contains(holders, "-") || slices.Max(shares)-slices.Min(shares) > 1 {
		t.Fatalf("%s is not shared evenly among %+v", holders, c.Nodes)
	}
}
