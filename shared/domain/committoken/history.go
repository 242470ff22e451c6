package committoken

import "slices"

// History is what a database knows of its own commits.
type History struct {
	Key Key
	// Accepted is the serial up to which an earlier restore has accounted for lost commits.
	Accepted int64
	// Shards is indexed by shard number.
	Shards []Shard
}

// Shard is the commits of one shard. Its serial rises with each.
type Shard struct {
	// Serial is that of the latest commit.
	Serial int64
	// Loads has the latest loads, oldest first.
	Loads []Load
}

// Load says that a node took the shard. The commits above StoredSerial are that node's, up to the next Load.
type Load struct {
	Node         uint32
	StoredSerial int64
}

// Lacks reports whether the token's commit is missing. A history that was read
// before the commit was made lacks it too, so only one read afterwards proves a loss.
//
// The serial alone cannot tell: a restored database soon passes it with commits of its own.
func (h *History) Lacks(t Token) bool {
	if t.Serial <= h.Accepted || t.Shard >= len(h.Shards) {
		return false
	}
	shard := h.Shards[t.Shard]
	if t.Serial > shard.Serial {
		return true
	}
	for _, load := range slices.Backward(shard.Loads) {
		if load.StoredSerial < t.Serial {
			return load.Node != t.Node
		}
	}
	return false // It is older than the loads that are kept.
}
