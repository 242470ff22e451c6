package message

import (
	"slices"
	"time"
)

const (
	// RosterInterval is the longest that the holder of a gateway shard goes
	// without publishing its roster. It also publishes on every change.
	RosterInterval = time.Second
	// ReconnectWindow is how long executors get to come back after sessions
	// were lost through no fault of theirs. Firefly's clients need up to 36 s,
	// and XXL-JOB's executors register every 30 s.
	ReconnectWindow = 40 * time.Second
)

// Roster lists the connected instances of every executor in one gateway shard.
// An executor that it leaves out has none. Readers share it: nobody changes a
// roster once it is published.
type Roster struct {
	Shard int `json:"shard"`
	// Holder is the gateway that published it.
	Holder string `json:"holder"`
	// Token and Sequence order the rosters of a shard.
	Token    int64     `json:"token"`
	Sequence int64     `json:"sequence"`
	At       time.Time `json:"at"`
	// CompleteFrom is when absence from the roster starts to prove that a process is not connected. It is
	// ReconnectWindow after sessions were last lost on Hotaru's side, and so may be later than At.
	CompleteFrom time.Time `json:"completeFrom"`
	// Executors maps a name to its instances, sorted by ID and then Process.
	Executors map[string][]Instance `json:"executors,omitempty"`
	// Closed has, by executor and sorted, the absent processes that lately closed their last connection
	// themselves. Any other absent process may only be frozen or cut off.
	Closed map[string][]string `json:"closed,omitempty"`
	// CommitToken is the greatest that the gateways have had in a command, or found in Redis or an earlier roster.
	CommitToken string `json:"commitToken,omitempty"`
}

// Supersedes reports whether r is a later roster of its shard than other.
func (r *Roster) Supersedes(other *Roster) bool {
	return r.Token > other.Token || r.Token == other.Token && r.Sequence > other.Sequence
}

// AnyHandler stands for the handlers of an instance that does not list them.
const AnyHandler = "*"

// Offers reports whether instances that list these handlers can run the one named.
func Offers(handlers []string, name string) bool {
	return slices.Contains(handlers, name) || slices.Contains(handlers, AnyHandler)
}

// Instance is one process of an executor.
type Instance struct {
	// ID is the name that people see. It may outlive a restart.
	ID string `json:"id"`
	// Process is new at each start. Firefly's clients have none: it is ID.
	Process string `json:"process"`
	// Native is set for a client that answers Query, reports starts, confirms a
	// cancel and keeps results. Firefly's clients do none of these.
	Native bool `json:"native,omitempty"`
	// XXL is set for an XXL-JOB executor. It counts as Native, since the gateways answer for it from its receipts.
	// Its Process is its address, and it is taken to offer every handler.
	XXL bool `json:"xxl,omitempty"`
	// Handlers is sorted.
	Handlers []string          `json:"handlers"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Draining is set once the instance wants no new work.
	Draining bool `json:"draining,omitempty"`
	// Load is how many attempts it last said that it runs or queues.
	Load int `json:"load,omitempty"`
	// Concurrency is how many attempts it runs at once, or zero if it has not said.
	Concurrency int `json:"concurrency,omitempty"`
	// CommitToken is the one that it registered with. It comes from outside, and may be any text.
	CommitToken string `json:"commitToken,omitempty"`
	// Sessions is never empty, and is oldest first. A closed session stays
	// listed until all that it reported is published.
	Sessions []Session `json:"sessions"`
}

// Full reports whether the instance is known to have no free place.
func (i *Instance) Full() bool { return i.Concurrency > 0 && i.Load >= i.Concurrency }

// Offers reports whether the instance has the handler.
func (i *Instance) Offers(handler string) bool {
	_, found := slices.BinarySearch(i.Handlers, handler)
	return found || i.XXL
}
