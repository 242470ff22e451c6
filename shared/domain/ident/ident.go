// Package ident names executions and attempts, and maps names to shards.
// Stored data and running executors depend on these forms: they never change.
package ident

import (
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	shardBits = 10
	base      = 36

	// MaxShards is how many scheduler shards an Execution can tell apart.
	MaxShards = 1 << shardBits
	// GatewayShards is how many slices the executor names are hashed into.
	GatewayShards = 16
)

// JobShard returns the scheduler shard, out of shards, that a job belongs to.
func JobShard(job string, shards int) int {
	return int(crc32.ChecksumIEEE([]byte(job)) % uint32(shards))
}

// GatewayShard returns the gateway shard that holds an executor's roster.
func GatewayShard(executor string) int {
	return int(crc32.ChecksumIEEE([]byte(executor)) % GatewayShards)
}

// Execution identifies an execution. It orders executions by creation and
// names their shard, so a report finds its owner without a look-up.
type Execution int64

// NewExecution returns the id for a serial that the shard has not used before.
func NewExecution(serial int64, shard int) Execution {
	return Execution(serial<<shardBits | int64(shard))
}

// ParseExecution reads the form that String writes.
func ParseExecution(written string) (Execution, error) {
	n, err := strconv.ParseInt(written, base, 64)
	if err != nil || n <= 0 {
		return 0, text.Errorf("execution-id-malformed", "%.64q is not an execution id", written)
	}
	return Execution(n), nil
}

// Shard returns the scheduler shard that owns the execution.
func (e Execution) Shard() int { return int(e & (MaxShards - 1)) }

func (e Execution) String() string { return strconv.FormatInt(int64(e), base) }

// Attempt identifies an attempt. The nonce is random, so only the process that
// was sent the attempt can report on it, and a restored database cannot give a
// new attempt an id that an executor remembers.
type Attempt struct {
	Execution Execution
	Nonce     uint64
}

// ParseAttempt reads the form that String writes.
func ParseAttempt(written string) (Attempt, error) {
	head, tail, _ := strings.Cut(written, "-")
	execution, headErr := ParseExecution(head)
	nonce, tailErr := strconv.ParseUint(tail, base, 64)
	if headErr != nil || tailErr != nil {
		return Attempt{}, text.Errorf("attempt-id-malformed", "%.64q is not an attempt id", written)
	}
	return Attempt{Execution: execution, Nonce: nonce}, nil
}

func (a Attempt) String() string {
	return a.Execution.String() + "-" + strconv.FormatUint(a.Nonce, base)
}

// MarshalText implements encoding.TextMarshaler.
func (a Attempt) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Attempt) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAttempt(string(text))
	return err
}
