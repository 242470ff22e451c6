package attempt

import (
	"maps"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/message"
)

// outbox has the commands since the last TakeCommands.
type outbox struct {
	durable, transient []message.Command
	urgent             bool
}

func (o *outbox) add(command message.Command, now time.Time) {
	command.IssuedAt = now
	if command.Kind == message.ReleaseResult || command.Kind == message.Confirm {
		o.transient = append(o.transient, command)
	} else {
		o.durable = append(o.durable, command)
	}
	o.urgent = o.urgent || command.Kind != message.ReleaseResult
}

// HasCommands reports whether TakeCommands would return any.
func (d *Dispatcher) HasCommands() bool { return len(d.outbox.durable)+len(d.outbox.transient) > 0 }

// HasUrgentCommands reports whether an executor is held up until TakeCommands is called.
func (d *Dispatcher) HasUrgentCommands() bool { return d.outbox.urgent }

// TakeCommands returns the commands since the last call. The transient ones need not be stored: whoever misses one asks again.
func (d *Dispatcher) TakeCommands() (durable, transient []message.Command) {
	taken := d.outbox
	d.outbox = outbox{}
	return taken.durable, taken.transient
}

// replyTo returns a command for the session and the attempt of a report.
func replyTo(report *message.Report, kind message.CommandKind) message.Command {
	return message.Command{Kind: kind, Session: report.Session, Attempt: report.Attempt}
}

func (t *Tracker) command(kind message.CommandKind, attempt *execution.Attempt) message.Command {
	return message.Command{Kind: kind, Session: attempt.Session, Attempt: ident.Attempt{Execution: t.ID, Nonce: attempt.Nonce}}
}

func (t *Tracker) cancelCommand(attempt *execution.Attempt, reason execution.Reason) message.Command {
	command := t.command(message.Cancel, attempt)
	command.Reason = string(reason)
	return command
}

// startCommand returns the command that ends the attempt's latest released hold.
func (t *Tracker) startCommand(attempt *execution.Attempt) message.Command {
	command := t.command(message.Start, attempt)
	command.Hold = attempt.EndedHold
	return command
}

// triggerCommand returns the command that delivers the item's open attempt.
func (t *Tracker) triggerCommand(i int) message.Command {
	item := &t.Items[i]
	attempt := item.Open()
	zone := t.Def.Schedule.Zone()
	_, offset := t.ScheduledAt.In(zone).Zone()
	command := t.command(message.Trigger, attempt)
	command.Repeat = attempt.Repeats > 0 && attempt.AcceptedAt.IsZero()
	command.Work = &message.Work{
		Job:         t.Job,
		Handler:     t.Def.Handler,
		Params:      MergeParams(t.Def.Params, t.Params),
		Secrets:     t.Def.Secrets,
		ScheduledAt: t.ScheduledAt,
		Zone:        zone.String(),
		ZoneOffset:  offset,
		Key:         t.Key(i),
		Number:      len(item.Attempts),
		Token:       attempt.Token,
		Failover:    t.stopsWhenCutOff(),
		Checkpoint:  item.Checkpoint,
	}
	if dispatch := t.Def.Dispatch; t.Mode != "" {
		command.Work.Share = &message.Share{
			Item: i, Items: len(t.Items), Pinned: t.Mode == job.Broadcast, AtOnce: dispatch.Allocation == routing.Dynamic,
		}
		if i < len(dispatch.ItemParams) {
			command.Work.Share.Param = dispatch.ItemParams[i]
		}
	}
	if script := t.Def.Script; script != nil {
		command.Work.Script = &message.Script{Language: script.Language, Source: script.Source, Version: t.Version}
	}
	return command
}

// MergeParams returns the parameters that a handler gets: its job's, overridden by its execution's. It changes neither.
func MergeParams(ofJob, ofExecution map[string]string) map[string]string {
	if len(ofExecution) == 0 {
		return ofJob
	}
	merged := make(map[string]string, len(ofJob)+len(ofExecution))
	maps.Copy(merged, ofJob)
	maps.Copy(merged, ofExecution)
	return merged
}
