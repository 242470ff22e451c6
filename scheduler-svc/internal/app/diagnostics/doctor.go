package diagnostics

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/clocksync"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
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

func (d *diagnosis) add(check string, detail, advice text.Message, groups ...string) {
	d.Findings = append(d.Findings, api.Finding{
		Check: check, Groups: groups,
		Detail: detail.Text, Coded: detail.Coded.View(), Advice: advice.Text, CodedAdvice: advice.Coded.View(),
	})
}

// addForGroup adds a finding about jobs of a group.
func (d *diagnosis) addForGroup(check, group string, detail, advice text.Message) {
	key := [2]string{check, group}
	d.perGroup[key]++
	if d.perGroup[key] <= maxFindingsPerGroup {
		d.add(check, detail, advice, group)
	} else if d.perGroup[key] == maxFindingsPerGroup+1 {
		d.add(check, text.New("finding-more-in-group", "The group %s has more findings of this kind.", group),
			text.New("advice-ask-again", "Mend those above, and ask again."), group)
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
		d.add("held",
			text.FromView(cluster.HeldReason, cluster.CodedHeldReason),
			text.New("advice-release-firing", "Check what ran since the backup, then run `hotaru cluster release`."))
	}
	for _, node := range cluster.Nodes {
		if jump := time.Duration(node.ClockJumpMillis) * time.Millisecond; jump != 0 {
			d.add("clock",
				text.New("finding-clock-jump", "Node %s holds firing: the database's clock has jumped by %s.", node.ID, jump),
				text.New("advice-confirm-clock", "Mend the database's clock, or accept it with `hotaru clock confirm`."))
		} else if skew := time.Duration(node.ClockOffsetMillis) * time.Millisecond; skew.Abs() > clocksync.Tolerance {
			d.add("clock",
				text.New("finding-clock-skew", "The database's clock is %s ahead of that of node %s.", skew, node.ID),
				text.New("advice-compare-clocks", "Jobs fire by the database's clock. Find out which of the two is wrong."))
		}
	}
	unowned := func(shards []api.Shard) int {
		return len(slices.DeleteFunc(slices.Clone(shards), func(s api.Shard) bool { return s.Owner != "" }))
	}
	if count := unowned(cluster.Shards); count > 0 {
		d.add("shards",
			text.New("finding-shards-unowned", "%d shards have no owner, so their jobs do not fire.", count),
			text.New("advice-start-scheduler", "Start or undrain a scheduler. If one has just died, this passes within seconds."))
	}
	if count := unowned(cluster.GatewayShards); count > 0 {
		d.add("gateways",
			text.New("finding-rosters-missing", "%d gateway shards send no roster, so nothing is dispatched to their executors.", count),
			text.New("advice-check-gateways", "Look at /readyz of each gateway, and at Kafka and Redis."))
	}
	for _, backlog := range cluster.Outbox {
		if age := time.Duration(backlog.AgeMillis) * time.Millisecond; age > stuckAfter {
			d.add("outbox",
				text.New("finding-outbox-stuck", "%d rows of %s wait in the outbox, the oldest for %s.",
					backlog.Rows, backlog.Topic, age.Round(time.Second)),
				text.New("advice-check-kafka", "Look at Kafka, and at the schedulers' logs."))
		}
	}
	return nil
}

func (dr Doctor) checkVacuum(ctx context.Context, d *diagnosis, now time.Time) error {
	blockers, err := dr.Vacuum.findLasting(ctx)
	for _, blocker := range blockers[:min(len(blockers), maxFindingsPerGroup)] {
		d.add("vacuum",
			text.New("finding-vacuum-blocked", "PostgreSQL's vacuum has been blocked for %s by %s.",
				now.Sub(blocker.Since).Round(time.Minute), blocker.Name),
			text.New("advice-end-blocker", "End it. Until then dead rows pile up, and each commit gets slower."))
	}
	return err
}

func (dr Doctor) checkKafka(_ context.Context, d *diagnosis, _ time.Time) error {
	if dr.Cluster.Integrations.Kafka == nil {
		return nil
	}
	for _, risk := range dr.Cluster.Integrations.Kafka.Risks() {
		d.add("kafka", risk,
			text.New("advice-add-replicas",
				"Add replicas with kafka-reassign-partitions. Until then the loss of a broker can stop all dispatch."))
	}
	return nil
}

func (dr Doctor) checkZones(_ context.Context, d *diagnosis, now time.Time) error {
	if zones := dr.Rules().Zones; zones.IsOld(now) {
		d.add("zones",
			text.New("finding-zones-old",
				"The zone data is the release %s of %s, so jobs may fire at the wrong hour where the rules have changed since.",
				zones.Release, zones.Date.Format(time.DateOnly)),
			text.New("advice-load-zones", "Load IANA's newest release with `hotaru zones load`."))
	}
	return nil
}

func (dr Doctor) checkCursors(ctx context.Context, d *diagnosis, now time.Time) error {
	records, err := dr.Jobs.OverdueJobs(ctx, now.Add(-stuckAfter), maxTroubles)
	for _, record := range records {
		_, def, cause := record.Read(dr.Rules().Zones)
		switch {
		case def == nil:
			d.addForGroup("cursors", record.Group,
				text.New("finding-job-set-aside", "Job %s is set aside: %v.", record.ID, cause),
				text.New("advice-save-job", "Save the job again."))
		case now.Sub(record.Cursor.Next) >= def.SpreadOffset+stuckAfter:
			d.addForGroup("cursors", record.Group,
				text.New("finding-job-overdue", "Job %s is overdue: its slot %s is not decided.",
					record.ID, query.FormatInZone(record.Cursor.Next, def.Schedule.Zone())),
				text.New("advice-find-blocking-execution",
					"See the other findings, and `hotaru executions --job` for one that holds it up."))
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
			if shortage := need.shortage(instances, rules); shortage != attempt.NoShortage {
				d.addForGroup("instances", need.Group,
					text.Sentences(need.explain(shortage), need.describe()),
					text.New("advice-connect-instance", "Connect an instance that can run it, or mend the job."))
			} else if key := [2]string{need.Executor, need.Group}; !full[key] && allFull(need, instances, rules) {
				full[key] = true
				detail := text.New("finding-executor-full",
					"The executor %s is full: each instance with the handler %q runs as many attempts as it can.",
					need.Executor, need.Needs.Handler)
				d.addForGroup("capacity", need.Group,
					text.Sentences(detail, need.describe()),
					text.New("advice-add-capacity", "Add an instance or raise its concurrency, and look for handlers that do not return."))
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
			d.addForGroup("instances", need.Group,
				text.Sentences(executorOffline(need.Executor), offline.describe()),
				text.New("advice-start-executor", "Start it, and check its gateway addresses and integration key."))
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

// allFull reports whether no instance that could run the jobs has a free place.
func allFull(need Demand, instances []message.Instance, rules *shard.Rules) bool {
	return !slices.ContainsFunc(instances, func(i message.Instance) bool {
		return !i.Full() && need.shortage([]message.Instance{i}, rules) == attempt.NoShortage
	})
}

// checkAttempts names the jobs whose place is kept by a handler that does not stop, or by a silent instance.
func (dr Doctor) checkAttempts(ctx context.Context, d *diagnosis, now time.Time) error {
	var found control.Troubles
	err := addRecorded(ctx, dr.Troubles, &found, now)
	for _, trouble := range found.Items {
		if trouble.ResolvedAt.IsZero() && (trouble.Kind == api.TroubleUnstopped || trouble.Kind == api.TroubleSilent) {
			d.addForGroup("attempts", trouble.Groups[0],
				text.New("finding-job-held-up", "Job %s is held up by execution %s: %s.",
					trouble.Job, trouble.Execution, text.FromView(trouble.Detail, trouble.Coded)),
				text.New("advice-check-instance", "Look at that instance. If the handler is known to be harmless or gone, "+
					"end the execution with `hotaru cancel --force`."))
		}
	}
	return err
}

func (d Demand) describe() text.Message {
	if d.Jobs == 1 {
		return text.New("finding-needed-by-job", "The job %s needs that.", d.Example)
	}
	return text.New("finding-needed-by-jobs", "%d jobs of the group %s need that, such as %s.", d.Jobs, d.Group, d.Example)
}

func (d Demand) shortage(instances []message.Instance, rules *shard.Rules) attempt.Shortage {
	return attempt.FindShortage(d.Executor, d.Needs.Handler, d.Needs.Selector, instances, rules)
}

// explain returns the finding for a shortage of an executor that has instances.
func (d Demand) explain(shortage attempt.Shortage) text.Message {
	switch shortage {
	case attempt.NoHandler:
		return text.New("finding-no-handler", "No instance of the executor %s offers the handler %q.", d.Executor, d.Needs.Handler)
	case attempt.NoLabels:
		return text.New("finding-no-labels", "No instance of the executor %s with the handler %q has the labels %v.",
			d.Executor, d.Needs.Handler, d.Needs.Selector)
	default:
		return text.New("finding-none-takes-work",
			"No instance of the executor %s with the handler %q takes work: each is cordoned or shutting down.",
			d.Executor, d.Needs.Handler)
	}
}
