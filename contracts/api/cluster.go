package api

import "time"

// Cluster is who does what.
type Cluster struct {
	Nodes           []Node              `json:"nodes" doc:"The live scheduler nodes."`
	Shards          []Shard             `json:"shards" doc:"The scheduler's shards, which jobs are hashed into."`
	GatewayShards   []Shard             `json:"gatewayShards" doc:"The gateways' shards, which executor names are hashed into."`
	Held            bool                `json:"held,omitempty" doc:"Set while a restored database waits for firing to be released."`
	HeldReason      string              `json:"heldReason,omitempty" doc:"Says in a sentence why firing is held: when the database was restored, and how Hotaru knows."`
	CodedHeldReason Coded               `json:"codedHeldReason,omitzero" required:"false"`
	Zones           string              `json:"zones" doc:"The release of IANA's time zone database that is in force, such as 2026f."`
	Outbox          []Backlog           `json:"outbox" doc:"What waits to be published: commands, then events."`
	Integrations    []Integration       `json:"integrations" doc:"Always database, kafka, redis, metrics and tracing, in that order, as the scheduler node that answered knows them."`
	Refused         []RefusedConnection `json:"refused" doc:"What the live gateways have refused in the last day, newest first. Empty unless the caller may read all groups."`
}

// Backlog is what waits in the outbox for one topic.
type Backlog struct {
	Topic     string `json:"topic"`
	Rows      int    `json:"rows"`
	AgeMillis int64  `json:"ageMillis" doc:"The age of the oldest row."`
}

// The states of an Integration.
const (
	IntegrationOK      = "ok"
	IntegrationFailing = "failing"
	// IntegrationOff: the installation does not use it.
	IntegrationOff = "off"
	// IntegrationUnknown: it is in use, but there is no evidence either way.
	IntegrationUnknown = "unknown"
)

// Integration is the state of something that Hotaru works with.
type Integration struct {
	Name   string `json:"name" doc:"database, kafka, redis, metrics or tracing."`
	State  string `json:"state" enum:"ok,failing,off,unknown"`
	Detail string `json:"detail,omitempty" doc:"The evidence. Absent unless the caller may read all groups."`
	// Coded is for Detail.
	Coded
}

// RefusedConnection is the connections that a gateway has refused one host for one reason.
type RefusedConnection struct {
	Gateway string `json:"gateway"`
	Host    string `json:"host"`
	// Executor and Instance are what the last of them claimed to be.
	Executor string `json:"executor,omitempty"`
	Instance string `json:"instance,omitempty"`
	Reason   string `json:"reason"`
	// Coded is for Reason.
	Coded
	Count  int64     `json:"count"`
	LastAt time.Time `json:"lastAt"`
}

// Node is one run of a scheduler.
type Node struct {
	ID        string    `json:"id"`
	StartedAt time.Time `json:"startedAt"`
	State     string    `json:"state" enum:"active,standby,draining,drained"`
	Shards    int       `json:"shards" doc:"How many it holds."`
	// ClockOffsetMillis and ClockJumpMillis describe the database's clock as the node sees it.
	ClockOffsetMillis int64 `json:"clockOffsetMillis" doc:"How far the database's clock is ahead of the node's."`
	ClockJumpMillis   int64 `json:"clockJumpMillis,omitempty" doc:"Present while the node holds firing because the database's clock jumped."`
}

// Shard is one lease.
type Shard struct {
	Number int    `json:"number"`
	Owner  string `json:"owner,omitempty" doc:"Absent while no live node holds it."`
	Token  int64  `json:"token" doc:"The lease's fencing token, which only rises."`
}
