package diagnostics

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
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
	// maxFindingsPerGroup bounds the findings of one check in one group.
	// With one bound for all groups, a noisy group would hide the others.
	maxFindingsPerGroup = 20
)

// diagnosis gathers findings.
type diagnosis struct {
	control.Diagnosis
	perGroup map[[2]string]int
}

func (d *diagnosis) add(check, advice string, groups []string, format string, args ...any) {
	d.Findings = append(d.Findings, api.Finding{Check: check, Detail: fmt.Sprintf(format, args...), Advice: advice, Groups: groups})
}

// addForGroup adds a finding about jobs of a group.
func (d *diagnosis) addForGroup(check, advice, group, format string, args ...any) {
	key := [2]string{check, group}
	d.perGroup[key]++
	if d.perGroup[key] <= maxFindingsPerGroup {
		d.add(check, advice, []string{group}, format, args...)
	} else if d.perGroup[key] == maxFindingsPerGroup+1 {
		d.add(check, "Mend those above, and ask again.", []string{group}, "The group %s has more findings of this kind.", group)
	}
}

// Doctor runs the checks of `hotaru doctor`.
type Doctor struct {
	Cluster  Cluster
	Troubles TroubleReader
	Jobs     JobScanner
	Vacuum   *VacuumMonitor
	Rosters  *engine.RosterSet
	Rules    func() *shard.Rules
}

// Diagnose returns all that is wrong with the installation.
func (dr Doctor) Diagnose(ctx context.Context, _ struct{}) (control.Diagnosis, error) {
	d, now := diagnosis{perGroup: map[[2]string]int{}}, dr.Cluster.Clock.Now()
	for _, check := range []func(context.Context, *diagnosis, time.Time) error{
		dr.checkCluster, dr.checkVacuum, dr.checkKafka, dr.checkZones, dr.checkCursors, dr.checkInstances, dr.checkAttempts,
	} {
		if err := check(ctx, &d, now); err != nil {
			return control.Diagnosis{}, err
		}
	}
	return d.Diagnosis, nil
}

func (dr Doctor) checkCluster(ctx context.Context, d *diagnosis, _ time.Time) error {
	cluster, err := dr.Cluster.Get(ctx, struct{}{})
	if err != nil {
		return err
	}
	d.Cluster = cluster
	if cluster.Held {
		d.add("held", "Check what ran since the backup, then run `hotaru cluster release`.", nil, "%s", cluster.HeldReason)
	}
	for _, node := range cluster.Nodes {
		if jump := time.Duration(node.ClockJumpMillis) * time.Millisecond; jump != 0 {
			d.add("clock", "Mend the database's clock, or accept it with `hotaru clock confirm`.", nil,
				"Node %s holds firing: the database's clock has jumped by %s.", node.ID, jump)
		} else if skew := time.Duration(node.ClockOffsetMillis) * time.Millisecond; skew.Abs() > clocksync.Tolerance {
			d.add("clock", "Jobs fire by the database's clock. Find out which of the two is wrong.", nil,
				"The database's clock is %s ahead of that of node %s.", skew, node.ID)
		}
	}
	unowned := func(shards []api.Shard) int {
		return len(slices.DeleteFunc(slices.Clone(shards), func(s api.Shard) bool { return s.Owner != "" }))
	}
	if count := unowned(cluster.Shards); count > 0 {
		d.add("shards", "Start or undrain a scheduler. If one has just died, this passes within seconds.", nil,
			"%d shards have no owner, so their jobs do not fire.", count)
	}
	if count := unowned(cluster.GatewayShards); count > 0 {
		d.add("gateways", "Look at /readyz of each gateway, and at Kafka and Redis.", nil,
			"%d gateway shards send no roster, so nothing is dispatched to their executors.", count)
	}
	for _, backlog := range cluster.Outbox {
		if age := time.Duration(backlog.AgeMillis) * time.Millisecond; age > stuckAfter {
			d.add("outbox", "Look at Kafka, and at the schedulers' logs.", nil,
				"%d rows of %s wait in the outbox, the oldest for %s.", backlog.Rows, backlog.Topic, age.Round(time.Second))
		}
	}
	return nil
}

func (dr Doctor) checkVacuum(ctx context.Context, d *diagnosis, now time.Time) error {
	blockers, err := dr.Vacuum.findLasting(ctx)
	for _, blocker := range blockers[:min(len(blockers), maxFindingsPerGroup)] {
		d.add("vacuum", "End it. Until then dead rows pile up, and each commit gets slower.", nil,
			"PostgreSQL's vacuum has been blocked for %s by %s.", now.Sub(blocker.Since).Round(time.Minute), blocker.Name)
	}
	return err
}

func (dr Doctor) checkKafka(_ context.Context, d *diagnosis, _ time.Time) error {
	if dr.Cluster.Integrations.Kafka == nil {
		return nil
	}
	for _, risk := range dr.Cluster.Integrations.Kafka.Risks() {
		d.add("kafka", "Add replicas with kafka-reassign-partitions. Until then the loss of a broker can stop all dispatch.", nil,
			"%s", risk)
	}
	return nil
}

func (dr Doctor) checkZones(_ context.Context, d *diagnosis, now time.Time) error {
	if zones := dr.Rules().Zones; zones.IsOld(now) {
		d.add("zones", "Load IANA's newest release with `hotaru zones load`.", nil,
			"The zone data is the release %s of %s, so jobs may fire at the wrong hour where the rules have changed since.",
			zones.Release, zones.Date.Format(time.DateOnly))
	}
	return nil
}

func (dr Doctor) checkCursors(ctx context.Context, d *diagnosis, now time.Time) error {
	records, err := dr.Jobs.OverdueJobs(ctx, now.Add(-stuckAfter), maxTroubles)
	for _, record := range records {
		_, def, cause := record.Read(dr.Rules().Zones)
		switch {
		case def == nil:
			d.addForGroup("cursors", "Save the job again.", record.Group, "Job %s is set aside: %v.", record.ID, cause)
		case now.Sub(record.Cursor.Next) >= def.Offset+stuckAfter:
			d.addForGroup("cursors", "See the other findings, and `hotaru executions --job` for one that holds it up.", record.Group,
				"Job %s is overdue: its slot %s is not decided.", record.ID, query.FormatInZone(record.Cursor.Next, def.Schedule.Zone()))
		}
	}
	return err
}

func (dr Doctor) checkInstances(ctx context.Context, d *diagnosis, now time.Time) error {
	demand, err := dr.Jobs.Demand(ctx, true)
	d.Channels = channelsOf(demand)
	rules := dr.Rules()
	var offline *Demand
	full := map[[2]string]bool{}
	for i, need := range demand {
		roster := dr.Rosters.Fresh(ident.GatewayShard(need.Executor), now)
		// Unlike an alert, doctor does not wait out the time that executors have to reconnect.
		if roster == nil || now.Before(roster.CompleteFrom.Add(-message.ReconnectWindow)) {
			continue
		}
		if instances := roster.Executors[need.Executor]; len(instances) > 0 {
			if lack := lackOf(need, instances, rules); lack != "" {
				d.addForGroup("instances", "Connect an instance that can run it, or mend the job.", need.Group,
					"No instance of the executor %s %s. %s", need.Executor, lack, need.describe())
			} else if key := [2]string{need.Executor, need.Group}; !full[key] && allFull(need, instances, rules) {
				full[key] = true
				d.addForGroup("capacity", "Add an instance or raise its concurrency, and look for handlers that do not return.", need.Group,
					"The executor %s is full: each instance with the handler %q runs as many attempts as it can. %s",
					need.Executor, need.Needs.Handler, need.describe())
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
			d.addForGroup("instances", "Start it, and check its gateway addresses and integration key.", need.Group,
				"No instance of the executor %s is connected. %s", need.Executor, offline.describe())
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
func (dr Doctor) checkAttempts(ctx context.Context, d *diagnosis, now time.Time) error {
	const advice = "Look at that instance. If the handler is known to be harmless or gone, end the execution with `hotaru cancel --force`."
	var found control.Troubles
	err := addRecorded(ctx, dr.Troubles, &found, now)
	for _, trouble := range found.Items {
		if trouble.ResolvedAt.IsZero() && (trouble.Kind == api.TroubleUnstopped || trouble.Kind == api.TroubleSilent) {
			d.addForGroup("attempts", advice, trouble.Groups[0],
				"Job %s is held up by execution %s: %s.", trouble.Job, trouble.Execution, trouble.Detail)
		}
	}
	return err
}

func (d Demand) describe() string {
	if d.Jobs == 1 {
		return fmt.Sprintf("The job %s needs that.", d.Example)
	}
	return fmt.Sprintf("%d jobs of the group %s need that, such as %s.", d.Jobs, d.Group, d.Example)
}
