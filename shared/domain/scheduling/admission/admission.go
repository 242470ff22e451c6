// Package admission decides whether work may begin now. Decide applies the rules for a whole execution.
// Places then says which instances have room for each of its items.
//
// Its invariants:
//   - An execution gets attempts only once Decide has admitted it. Decide is asked at its creation, and at each review until then.
//   - A rule changes nothing. The caller acts on its Decision.
//   - A slot is never skipped on a guess, nor for an execution that is in its way only because Hotaru was late.
//   - A job that has job.MaxUnfinished executions in its Line gets no new one.
package admission

import (
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Verdict is what becomes of an execution.
type Verdict uint8

// The verdicts.
const (
	// Admit lets it begin.
	Admit Verdict = iota
	// Wait keeps it in its job's Line.
	Wait
	// Skip means that it never runs.
	Skip
)

// Decision is a verdict with its reason. The zero value admits.
type Decision struct {
	Verdict Verdict
	Why     execution.Why
	// Blocker is the execution for which this one is skipped, or may yet be. It is nil if there is none.
	Blocker *Entry
}

// Candidate is an execution that asks to begin.
type Candidate struct {
	*Entry
	// Line is its job's.
	Line *Line
	// New is set if it has just been created, and is not yet in Line.
	New bool
	// Blocker is the execution in the way of a new one, or nil.
	Blocker *Entry
	// BlockerInDoubt is set if it is not known whether Blocker is still at work.
	BlockerInDoubt bool
}

// rules are in order of precedence. Those that can skip come first, so that nothing waits only to be skipped.
var rules = [...]func(Candidate) Decision{
	limitUnfinished,
	applyOverlapPolicy,
	waitForTurn,
}

// Decide returns the decision of the first rule that does not admit the candidate. If there is none, it admits it.
func Decide(c Candidate) Decision {
	for _, rule := range rules {
		if decision := rule(c); decision.Verdict != Admit {
			return decision
		}
	}
	return Decision{}
}

// Replaces reports whether a candidate that is not skipped stops its job's other executions.
func (c Candidate) Replaces() bool { return c.Blocker != nil && c.Def.Overlap.Policy == job.Replace }

func limitUnfinished(c Candidate) Decision {
	if c.New && c.Line.Len() >= job.MaxUnfinished {
		return skipFor(c.Line.First(), c.Line.First().State)
	}
	return Decision{}
}

func applyOverlapPolicy(c Candidate) Decision {
	overlap := c.Def.Overlap
	switch {
	case c.Blocker == nil, overlap.Policy == job.Allow, overlap.Policy == job.Replace, c.Line.HasRoom(overlap):
		return Decision{}
	case c.BlockerInDoubt:
		// Line.DecideOverlapped settles it when the blocker ends.
		return Decision{Verdict: Wait, Why: behindEarlier, Blocker: c.Blocker}
	default:
		return skipFor(c.Blocker, c.Blocker.State)
	}
}

func waitForTurn(c Candidate) Decision {
	if first := c.Line.First(); first == nil || first == c.Entry || c.MayOverlap() {
		return Decision{}
	}
	return Decision{Verdict: Wait, Why: behindEarlier}
}

var behindEarlier = execution.NewWhy(execution.Overlap,
	text.New("execution-waits-for-earlier", "it waits for the job's earlier executions"))

func skipFor(blocker *Entry, state execution.State) Decision {
	return Decision{Verdict: Skip, Why: execution.NewWhy(execution.Overlap, execution.StillIn(blocker.ID, state)), Blocker: blocker}
}
