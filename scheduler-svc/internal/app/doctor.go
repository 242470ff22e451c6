package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/clocksync"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// A cursor or a row of the outbox is stuck if it is this late.
	stuckAfter = 30 * time.Second
	// mostNamed bounds the findings of one check in one group. A bound across groups would hide one's behind another's.
	mostNamed = 20
)

// diagnosis gathers findings.
type diagnosis struct {
	control.Diagnosis
	named map[[2]string]int
}

func (d *diagnosis) add(check, advice string, groups []string, format string, args ...any) {
	d.Findings = append(d.Findings, api.Finding{Check: check, Detail: fmt.Sprintf(format, args...), Advice: advice, Groups: groups})
}

// name adds a finding about jobs of a group.
func (d *diagnosis) name(check, advice, group, format string, args ...any) {
	key := [2]string{check, group}
	d.named[key]++
	if d.named[key] <= mostNamed {
		d.add(check, advice, []string{group}, format, args...)
	} else if d.named[key] == mostNamed+1 {
		d.add(check, "Mend those above, and ask again.", []string{group}, "The group %s has more findings of this kind.", group)
	}
}

// Diagnose returns all that is wrong with the installation.
func (w *Watch) Diagnose(ctx context.Context, _ struct{}) (control.Diagnosis, error) {
	d, now := diagnosis{named: map[[2]string]int{}}, w.Node.clock.Now()
	for _, check := range []func(context.Context, *diagnosis, time.Time) error{
		w.checkCluster, w.checkVacuum, w.checkKafka, w.checkZones, w.checkCursors, w.checkInstances, w.checkAttempts,
	} {
		if err := check(ctx, &d, now); err != nil {
			return control.Diagnosis{}, err
		}
	}
	return d.Diagnosis, nil
}

func (w *Watch) checkCluster(ctx context.Context, d *diagnosis, _ time.Time) error {
	cluster, err := w.Node.Cluster(ctx, struct{}{})
	if err != nil {
		return err
	}
	d.Cluster = cluster
	if cluster.Held {
		d.add("held", "Check what ran since the backup, then run `hotaru cluster release`.", nil, "%s", cluster.HeldReason)
	}
	for _, node := range cluster.Nodes {
		if jump := time.Duration(node.ClockJumpMillis) * time.Millisecond; jump != 0 {
			d.add("clock", "Mend the database's clock, or accept it with `hotaru clock confirm`.", nil, "Node %s holds firing: the database's clock has jumped by %s.", node.ID, jump)
		} else if skew := time.Duration(node.ClockOffsetMillis) * time.Millisecond; skew.Abs() > clocksync.Tolerance {
			d.add("clock", "Jobs fire by the database's clock. Find out which of the two is wrong.", nil, "The database's clock is %s ahead of that of node %s.", skew, node.ID)
		}
	}
	unowned := func(shards []api.Shard) int {
		return len(slices.DeleteFunc(slices.Clone(shards), func(s api.Shard) bool { return s.Owner != "" }))
	}
	if count := unowned(cluster.Shards); count > 0 {
		d.add("shards", "Start or undrain a scheduler. If one has just died, this passes within seconds.", nil, "%d shards have no owner, so their jobs do not fire.", count)
	}
	if count := unowned(cluster.GatewayShards); count > 0 {
		d.add("gateways", "Look at /readyz of each gateway, and at Kafka and Redis.", nil, "%d gateway shards send no roster, so nothing is dispatched to their executors.", count)
	}
	for _, backlog := range cluster.Outbox {
		if age := time.Duration(backlog.AgeMillis) * time.Millisecond; age > stuckAfter {
			d.add("outbox", "Look at Kafka, and at the schedulers' logs.", nil, "%d rows of %s wait in the outbox, the oldest for %s.", backlog.Rows, backlog.Topic, age.Round(time.Second))
		}
	}
	return nil
}

func (w *Watch) checkVacuum(ctx context.Context, d *diagnosis, now time.Time) error {
	blockers, err := w.Vacuum.lasting(ctx)
	for _, blocker := range blockers[:min(len(blockers), mostNamed)] {
		d.add("vacuum", "End it. Until then dead rows pile up, and each commit gets slower.", nil,
			"PostgreSQL's vacuum has been blocked for %s by %s.", now.Sub(blocker.Since).Round(time.Minute), blocker.Name)
	}
	return err
}

func (w *Watch) checkKafka(_ context.Context, d *diagnosis, _ time.Time) error {
	if w.Node.uses.Kafka == nil {
		return nil
	}
	for _, risk := range w.Node.uses.Kafka.Risks() {
		d.add("kafka", "Add replicas with kafka-reassign-partitions. Until then the loss of a broker can stop all dispatch.", nil, "%s", risk)
	}
	return nil
}

func (w *Watch) checkZones(_ context.Context, d *diagnosis, now time.Time) error {
	if zones := w.Node.rulings.Zones(); zones.IsOld(now) {
		d.add("zones", "Load IANA's newest release with `hotaru zones load`.", nil,
			"The zone data is the release %s of %s, so jobs may fire at the wrong hour where the rules have changed since.", zones.Release, zones.Date.Format(time.DateOnly))
	}
	return nil
}

func (w *Watch) checkCursors(ctx context.Context, d *diagnosis, now time.Time) error {
	records, err := w.Symptoms.OverdueJobs(ctx, now.Add(-stuckAfter), maxTroubles)
	for _, record := range records {
		switch _, def, cause := record.Read(w.Node.rulings.Zones()); {
		case def == nil:
			d.name("cursors", "Save the job again.", record.Group, "Job %s is set aside: %v.", record.ID, cause)
		case now.Sub(record.Cursor.Next) >= def.Offset+stuckAfter:
			d.name("cursors", "See the other findings, and `hotaru executions --job` for one that holds it up.", record.Group,
				"Job %s is overdue: its slot %s is not decided.", record.ID, inZone(record.Cursor.Next, def.Schedule.Zone()))
		}
	}
	return err
}

func (w *Watch) checkInstances(ctx context.Context, d *diagnosis, now time.Time) error {
	demand, err := w.Symptoms.Demand(ctx, true)
	d.Channels = channelsOf(demand)
	rules := w.Node.rulings.current.Load()
	var offline *Demand
	full := map[[2]string]bool{}
	for i, need := range demand {
		roster := w.Node.rosters.fresh(ident.GatewayShard(need.Executor), now)
		// A person who asks now would rather hear of an executor that may yet come back.
		if roster == nil || now.Before(roster.CompleteFrom.Add(-message.ReconnectWindow)) {
			continue
		}
		if instances := roster.Executors[need.Executor]; len(instances) > 0 {
			if lack := lackOf(need, instances, rules); lack != "" {
				d.name("instances", "Connect an instance that can run it, or mend the job.", need.Group,
					"No instance of the executor %s %s. %s", need.Executor, lack, need.inWords())
			} else if key := [2]string{need.Executor, need.Group}; !full[key] && allFull(need, instances, rules) {
				full[key] = true
				d.name("capacity", "Add an instance or raise its concurrency, and look for handlers that do not return.", need.Group,
					"The executor %s is full: each instance with the handler %q runs as many attempts as it can. %s", need.Executor, need.Needs.Handler, need.inWords())
			}
			continue
		}
		// One finding stands for all that a group needs of an executor that is offline.
		if offline == nil {
			offline = &need
		} else {
			offline.Jobs += need.Jobs
		}
		if next := i + 1; next == len(demand) || demand[next].Executor != need.Executor || demand[next].Group != need.Group {
			d.name("instances", "Start it, and check its gateway addresses and integration key.", need.Group,
				"No instance of the executor %s is connected. %s", need.Executor, offline.inWords())
			offline = nil
		}
	}
	return err
}

func channelsOf(demand []Demand) (uses []control.ChannelUse) {
	listed := map[[2]string]bool{}
	for _, need := range demand {
		for _, channel := range need.Needs.Channels {
			if key := [2]string{channel, need.Group}; !listed[key] {
				listed[key] = true
				uses = append(uses, control.ChannelUse{Channel: channel, Group: need.Group, Job: need.Example})
			}
		}
	}
	return uses
}

// lackOf says what none of an executor's instances does, or "" if one can run the jobs.
func lackOf(need Demand, instances []message.Instance, rules *shard.Rules) string {
	left := slices.DeleteFunc(slices.Clone(instances), func(i message.Instance) bool { return !i.Offers(need.Needs.Handler) })
	if len(left) == 0 {
		return fmt.Sprintf("offers the handler %q", need.Needs.Handler)
	}
	left = slices.DeleteFunc(left, func(i message.Instance) bool { return !job.HasLabels(i.Labels, need.Needs.Selector) })
	if len(left) == 0 {
		return fmt.Sprintf("with the handler %q has the labels %v", need.Needs.Handler, need.Needs.Selector)
	}
	if !slices.ContainsFunc(left, func(i message.Instance) bool { return !i.Draining && !rules.Cordoned(need.Executor, i.ID) }) {
		return fmt.Sprintf("with the handler %q takes work: each is cordoned or shutting down", need.Needs.Handler)
	}
	return ""
}

// allFull reports whether no instance that could run the jobs has a free place.
func allFull(need Demand, instances []message.Instance, rules *shard.Rules) bool {
	return !slices.ContainsFunc(instances, func(i message.Instance) bool {
		return !i.Full() && lackOf(need, []message.Instance{i}, rules) == ""
	})
}

// checkAttempts names the jobs whose place is kept by a handler that does not stop, or by a silent instance.
func (w *Watch) checkAttempts(ctx context.Context, d *diagnosis, now time.Time) error {
	const advice = "Look at that instance. If the handler is known to be harmless or gone, end the execution with `hotaru cancel --force`."
	var found control.Troubles
	err := w.addRecorded(ctx, &found, now)
	for _, trouble := range found.Items {
		if trouble.ResolvedAt.IsZero() && (trouble.Kind == api.TroubleUnstopped || trouble.Kind == api.TroubleSilent) {
			d.name("attempts", advice, trouble.Groups[0], "Job %s is held up by execution %s: %s.", trouble.Job, trouble.Execution, trouble.Detail)
		}
	}
	return err
}

func (d Demand) inWords() string {
	if d.Jobs == 1 {
		return fmt.Sprintf("The job %s needs that.", d.Example)
	}
	return fmt.Sprintf("%d jobs of the group %s need that, such as %s.", d.Jobs, d.Group, d.Example)
}
