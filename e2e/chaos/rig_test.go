//go:build linux

package chaos_test

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

// The executor's instances, named for what they suffer beyond the faults of Hotaru.
const (
	// spared is on both gateways, and lone only on the one that is restarted. Neither may ever lose an attempt.
	spared = "spared"
	lone   = "lone"
	// remote is frozen, and is behind links that fail.
	remote = "remote"
	mortal = "mortal"

	// These are the instances of smallExecutor.
	smallSpared = "small-spared"
	smallMortal = "small-mortal"
)

// smallExecutor has more work than places, so its instances always have attempts on hold.
const (
	smallExecutor = "small"
	smallPlaces   = 2
)

// rig is a cluster on servers of its own. Of each service the first node is
// restarted, and the second lives through the whole run, so that it shows any leak.
type rig struct {
	*harness.Cluster
	t *testing.T

	postgres *testserver.Postgres
	kafka    *testserver.Kafka
	redis    *testserver.Redis
	// servers has their names by address.
	servers map[string]string

	executors map[string]*harness.Process
	links     []*harness.Proxy
	// vitalsFolder has a file for each executor.
	vitalsFolder string
	dossier
}

func startRig(t *testing.T) *rig {
	r := &rig{
		t: t, postgres: testserver.StartPostgres(t), kafka: testserver.StartKafka(t), redis: testserver.StartRedis(t),
		executors: map[string]*harness.Process{}, vitalsFolder: t.TempDir(),
	}
	database := r.postgres.NewDatabase(t)
	host := func(address string) string { return harness.Must(url.Parse(address))(t).Host }
	r.servers = map[string]string{host(database): "postgres", host(r.redis.URL()): "redis", r.kafka.Brokers()[0]: "kafka"}
	r.Cluster = harness.StartCluster(t, harness.Backing{
		DatabaseURL: database, RedisURL: r.redis.URL(), Brokers: r.kafka.Brokers(), Env: []string{collectOften},
	}, 2)

	var linked []string
	for _, gateway := range r.Gateways {
		link := harness.StartProxy(t, gateway)
		r.links, linked = append(r.links, link), append(linked, link.Addr)
	}
	for instance, gateways := range map[string][]string{spared: r.Gateways, lone: r.Gateways[:1], remote: linked, mortal: r.Gateways} {
		r.startInstance(instance, gateways)
	}
	for _, instance := range []string{smallSpared, smallMortal} {
		r.startInstance(instance, r.Gateways, "-name", smallExecutor, "-concurrency", strconv.Itoa(smallPlaces))
	}
	t.Cleanup(r.keepIfFailed)
	return r
}

func (r *rig) startInstance(instance string, gateways []string, flags ...string) {
	env := []string{"HOTARU_GATEWAYS=" + strings.Join(gateways, ","), collectOften}
	flags = append(flags, "-record", r.RecordPath(), "-vitals", filepath.Join(r.vitalsFolder, instance))
	r.executors[instance] = r.StartExecutor(instance, env, harness.RecorderProgram, flags...)
}

// whole returns what is amiss with the processes, the leases or the sessions.
func (r *rig) whole() error {
	var amiss []error
	for _, node := range r.Nodes() {
		amiss = append(amiss, node.Ready())
	}
	view, err := r.API.Cluster(r.t.Context())
	if len(view.Nodes) != 2 || slices.ContainsFunc(view.Nodes, func(n api.Node) bool { return n.Shards != len(view.Shards)/2 }) {
		amiss = append(amiss, err, fmt.Errorf("two nodes do not share the shards: %+v", view.Nodes))
	}
	instances, err := r.instances()
	sessions := 0
	for _, instance := range instances {
		sessions += len(instance.Gateways)
	}
	if len(instances) != len(r.executors) || sessions != 2*len(r.executors)-1 {
		amiss = append(amiss, err, fmt.Errorf("the instances are %+v", instances))
	}
	return errors.Join(amiss...)
}

func (r *rig) instances() (instances []api.Instance, err error) {
	executors, err := harness.All(r.t.Context(), r.API.Executors())
	for _, executor := range executors {
		instances = append(instances, executor.Instances...)
	}
	return instances, err
}

// ended returns an error unless all of those executions have ended.
func (r *rig) ended(filter client.ExecutionFilter) error {
	filter.Unfinished = true
	page, err := r.API.Executions(filter).Page(r.t.Context(), 3, "")
	if len(page.Items) > 0 {
		return fmt.Errorf("some executions have not ended, such as %+v", page.Items)
	}
	return err
}

// awaitIdle waits until no work is left in the schedulers, the outbox or the executors.
func (r *rig) awaitIdle() {
	patiently(r.t, "stuck after the jobs were paused", func() error {
		view, viewErr := r.API.Cluster(r.t.Context())
		instances, instancesErr := r.instances()
		left := []error{viewErr, instancesErr, r.ended(client.ExecutionFilter{})}
		if slices.ContainsFunc(view.Outbox, func(b api.Backlog) bool { return b.Rows > 0 }) {
			left = append(left, fmt.Errorf("the outbox has %+v", view.Outbox))
		}
		if slices.ContainsFunc(instances, func(i api.Instance) bool { return i.Load > 0 }) {
			left = append(left, fmt.Errorf("an instance is busy: %+v", instances))
		}
		return errors.Join(left...)
	})
}
