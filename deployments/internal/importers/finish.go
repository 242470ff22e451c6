package importers

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// The labels of every imported job.
const (
	sourceLabel = "imported-from"
	stateLabel  = "import"
)

// The values of stateLabel.
const (
	ready      = "ready"
	incomplete = "incomplete"
	stopped    = "stopped"
)

const maxFollowUps = 32

// Result is an import that apply takes.
type Result struct {
	// Source is the name of the other scheduler.
	Source string
	Jobs   []*Draft
	// Notes has those that concern no job in Jobs.
	Notes []Note
}

// Finish makes each draft a valid, paused job with an id of its own, or else says why it is left out.
// If executors are given, only their jobs are kept.
func (t Translation) Finish(source string, now time.Time, executors ...string) Result {
	r := Result{Source: source, Notes: t.Notes}
	byID, others := map[string]*Draft{}, 0
	excluded := func(d *Draft) bool { return len(executors) > 0 && !slices.Contains(executors, d.Executor) }
	for _, d := range t.Drafts {
		err := d.repairAndCheck(now)
		if earlier, taken := byID[d.ID]; taken {
			err = fmt.Errorf("its id %s is also that of %s", d.ID, earlier.Origin)
		}
		if err == nil {
			byID[d.ID] = d
		}
		switch {
		case excluded(d):
			others++
		case err != nil:
			r.Notes = append(r.Notes, Note{LeftOut, d.Origin, err.Error()})
		default:
			r.Jobs = append(r.Jobs, d)
		}
	}
	if others > 0 {
		r.Notes = append(r.Notes, Note{Kind: Remark, Text: fmt.Sprintf("--executor passes over %d of the jobs", others)})
	}
	linkFollowUps(t.Drafts, byID)
	noteCutLinks(t.Drafts, byID, excluded)
	for _, d := range r.Jobs {
		d.assignChannels()
		d.SetLabel(sourceLabel, source)
		d.SetLabel(stateLabel, d.state())
		d.StartPaused = true
		d.Job = job.WithoutDefaults(d.Job)
	}
	r.noteChannels()
	return r
}

func (d *Draft) state() string {
	switch {
	case d.stopped:
		return stopped
	case slices.ContainsFunc(d.Notes, func(n Note) bool { return n.Kind == Lost }):
		return incomplete
	default:
		return ready
	}
}

// repairAndCheck drops the invalid settings that a job can do without, and returns whatever else is wrong.
func (d *Draft) repairAndCheck(now time.Time) error {
	d.Name, d.Owner = d.truncate("name", d.Name), d.truncate("owner", d.Owner)
	room := job.MaxLabels - len([]string{sourceLabel, stateLabel})
	for _, name := range slices.Sorted(maps.Keys(d.Labels)) {
		alone := spec.Job{ID: "-", Executor: "-", Handler: "-", Labels: map[string]string{name: d.Labels[name]}}
		if _, err := job.Compile(alone, now, tzdb.BuiltIn()); err != nil || room == 0 || name == sourceLabel || name == stateLabel {
			d.Note(Lost, "the label %.64q does not fit beside the job's others", name)
			delete(d.Labels, name)
		} else {
			room--
		}
	}
	if d.Schedule != (spec.Schedule{}) {
		compiled, err := schedule.Compile(d.Schedule, now, tzdb.BuiltIn())
		if err == nil {
			err = compiled.CanFire(now)
		}
		if err != nil {
			d.Note(Lost, "the schedule %.100q, so the job runs only when it is triggered: %v",
				d.Schedule.Cron+string(d.Schedule.Every+d.Schedule.Delay), err)
			d.Schedule = spec.Schedule{}
		}
	}
	// A job file would have another character in place of each stray byte.
	for _, texts := range []map[string]string{d.Params, d.Labels} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if !utf8.ValidString(texts[name]) {
				return fmt.Errorf("the value of %.64q is not UTF-8 text", name)
			}
		}
	}
	alone := d.Job
	alone.Then = spec.Then{} // linkFollowUps checks the follow-ups.
	_, err := job.Compile(alone, now, tzdb.BuiltIn())
	return err
}

func (d *Draft) truncate(field, text string) string {
	fitted := fmt.Sprintf("%.*s", job.MaxNameLength, strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", ""))
	if fitted != text {
		d.Note(Changed, "the %s is cut to %d characters of valid text", field, job.MaxNameLength)
	}
	return fitted
}

// linkFollowUps keeps the follow-ups that Hotaru would save. A depth-first walk finds
// each one that closes a cycle: it leads to a job that is still being visited.
func linkFollowUps(drafts []*Draft, byID map[string]*Draft) {
	visiting, visited := map[*Draft]bool{}, map[*Draft]bool{}
	var visit func(d *Draft)
	visit = func(d *Draft) {
		if visited[d] {
			return
		}
		visiting[d], visited[d] = true, true
		var kept []string
		for _, id := range d.Then.Success {
			switch next := byID[id]; {
			case next == nil:
				d.Note(Lost, "the follow-up %.64s, which does not exist or was left out", id)
			case visiting[next]:
				d.Note(Lost, "the follow-up %s, which would close a cycle", id)
			case slices.Contains(kept, id):
				d.Note(Changed, "the follow-up %s is listed twice, and runs once", id)
			case len(kept) == maxFollowUps:
				d.Note(Lost, "the follow-up %s: a job has at most %d", id, maxFollowUps)
			default:
				kept = append(kept, id)
				visit(next)
			}
		}
		d.Then.Success, visiting[d] = kept, false
	}
	// A cycle is entered where a schedule starts it, so that the link back is the one to go.
	for _, scheduled := range []bool{true, false} {
		for _, d := range drafts {
			if byID[d.ID] == d && (d.Schedule != spec.Schedule{} && !d.stopped) == scheduled {
				visit(d)
			}
		}
	}
}

// noteCutLinks adds a note for each follow-up between a job that is imported and one that is passed over.
// The parent keeps it, so that it works again once both are in Hotaru.
func noteCutLinks(drafts []*Draft, byID map[string]*Draft, excluded func(*Draft) bool) {
	for _, parent := range drafts {
		for _, id := range parent.Then.Success {
			switch child := byID[id]; {
			case child == nil || excluded(parent) == excluded(child):
			case excluded(child):
				parent.Note(Lost, "the follow-up %s does not run until it is imported too: --executor passes over %s", id, child.Executor)
			default:
				child.Note(Lost, "%s does not start this job until it is imported too: --executor passes over %s", parent.ID,
					parent.Executor)
			}
		}
	}
}
