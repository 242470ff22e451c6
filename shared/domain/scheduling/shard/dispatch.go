package shard

import (
	"fmt"
	"maps"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/message"
)

// An instance that refuses is left alone twice as long each time, between these bounds.
const (
	firstMoveDelay = 25 * time.Millisecond
	maxMoveDelay   = 5 * time.Second
)

func (s *Shard) dispatch(r *run, i int, instance *message.Instance, now time.Time) {
	item, w := &r.Items[i], &r.watches[i]
	item.Why = execution.Why{}
	item.Attempts = append(item.Attempts, execution.Attempt{
		Nonce:        s.random(),
		Token:        s.nextSerial(now),
		Instance:     instance.ID,
		Process:      instance.Process,
		Native:       instance.Native,
		Session:      instance.Sessions[w.moves%len(instance.Sessions)],
		DispatchedAt: now,
	})
	v := s.viewOf(r.def.Executor)
	if instance.Process != w.heir {
		v.places.Take(instance)
	}
	w.heir, r.job.lastDispatched = "", r.ID
	w.inquiry = inquiry{asks: 1, askedAt: now, sight: v.since, seenUnder: v.completeFrom}
	s.touch(r)
	s.send(r.trigger(i), now)
}

// trigger returns the command that starts the item's open attempt.
func (r *run) trigger(i int) message.Command {
	item := &r.Items[i]
	attempt := item.Open()
	zone := r.def.Schedule.Zone()
	_, offset := r.ScheduledAt.In(zone).Zone()
	command := r.command(message.Trigger, attempt)
	command.Repeat = attempt.Repeats > 0 && attempt.AcceptedAt.IsZero()
	command.Work = &message.Work{
		Job:         r.Job,
		Handler:     r.def.Handler,
		Params:      overlay(r.def.Params, r.Params),
		Secrets:     r.def.Secrets,
		ScheduledAt: r.ScheduledAt,
		Zone:        zone.String(),
		ZoneOffset:  offset,
		Key:         r.Key(i),
		Number:      len(item.Attempts),
		Token:       attempt.Token,
		Failover:    r.stopsWhenCutOff(),
		Checkpoint:  item.Checkpoint,
	}
	if dispatch := r.def.Dispatch; r.Mode != "" {
		command.Work.Share = &message.Share{Item: i, Items: len(r.Items), Pinned: r.Mode == job.Broadcast, AtOnce: dispatch.Allocation == routing.Dynamic}
		if i < len(dispatch.ItemParams) {
			command.Work.Share.Param = dispatch.ItemParams[i]
		}
	}
	if script := r.def.Script; script != nil {
		command.Work.Script = &message.Script{Language: script.Language, Source: script.Source, Version: r.Version}
	}
	return command
}

func (r *run) command(kind message.CommandKind, attempt *execution.Attempt) message.Command {
	return message.Command{Kind: kind, Session: attempt.Session, Attempt: ident.Attempt{Execution: r.ID, Nonce: attempt.Nonce}}
}

func overlay(base, over map[string]string) map[string]string {
	if len(over) == 0 {
		return base
	}
	merged := make(map[string]string, len(base)+len(over))
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

// move takes back an attempt that its process has turned down or never got, and leaves that process alone for a while.
func (s *Shard) move(r *run, i int, cause string, now time.Time) {
	process := r.Items[i].Open().Process
	count := r.refusals[process].count
	last := refusal{count: count + 1, until: now.Add(min(firstMoveDelay<<min(count, 16), maxMoveDelay))}
	if cause == protocol.Overloaded {
		last.fullAt = now
	}
	if r.refusals == nil {
		r.refusals = map[string]refusal{}
	}
	r.refusals[process] = last
	s.takeBack(r, i, cause)
}

// takeBack removes an open attempt that provably never started, at no cost to its item.
func (s *Shard) takeBack(r *run, i int, cause string) {
	item, w := &r.Items[i], &r.watches[i]
	attempt := item.Open()
	item.Why = execution.Why{Reason: execution.NoInstance, Detail: fmt.Sprintf("instance %s did not take it: %s", attempt.Instance, cause)}
	w.moves++
	w.countedTo = latest(w.countedTo, attempt.DispatchedAt)
	item.Attempts = item.Attempts[:len(item.Attempts)-1]
	s.touch(r)
	// A late result that had given way to this attempt counts after all.
	if last := item.Last(); last != nil && last.Stale && item.Current(last) {
		last.Stale = false
		if last.Outcome == api.Succeeded {
			item.End(api.Succeeded, execution.Why{}, last.EndedAt)
		}
	}
}
