package executor

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// Execution is what a handler is told about its run.
type Execution struct {
	// ID is what `hotaru executions` knows it by.
	ID  string
	Job string
	// ScheduledAt is the slot, or the time of a manual trigger, in the job's zone.
	// Work out billing periods from it, never from the clock: a run can be late.
	ScheduledAt time.Time
	// Params are the job's parameters, with those of a trigger laid over them.
	Params map[string]string
	// Attempt counts from 1.
	Attempt int
	// IdempotencyKey is the same for every attempt of an item, and differs between items and executions.
	IdempotencyKey string
	// FencingToken is higher than that of every earlier attempt of the job. A store
	// that refuses a lower one is safe from an attempt that was given up for lost.
	FencingToken int64

	// Item is this attempt's piece of the execution, from 0, out of Items. They are
	// 0 and 1 unless the job is sharded or broadcast. ItemParam is the item's parameter.
	Item, Items int
	ItemParam   string
	// Checkpoint is the last that an earlier attempt of the item saved, or empty.
	Checkpoint string
	// Failover is set if the item goes to another instance once this one has been out of reach for some seconds.
	Failover bool
	// Script is the code that is stored with the job, if any.
	Script Script
	// TraceParent is the attempt's span as a W3C traceparent, or empty if Hotaru does not trace.
	TraceParent string

	secrets secrets
	// masked hides secrets in what is written to the attempt's log. It is nil if there are none.
	masked *masker
	// attempt is nil in an Execution that a test has made.
	attempt *attempt
}

// size is about how much memory its texts take.
func (e *Execution) size() int {
	size := len(e.Script.Source) + len(e.Checkpoint) + len(e.ItemParam)
	for name, value := range e.Params {
		size += len(name) + len(value)
	}
	return size
}

// Script is code that is stored with a job. The library never runs it.
type Script struct {
	Language, Source string
	// Version is the job's.
	Version int64
}

// The causes with which a handler's context ends, to be told apart with errors.Is.
var (
	// ErrStopped: Hotaru stopped the attempt. The error's text says why.
	ErrStopped = errors.New("stopped by Hotaru")
	// ErrStale: a later attempt has taken the item over. It comes with ErrStopped.
	ErrStale = errors.New("a later attempt has taken over")
	// ErrShutdown: the executor is shutting down, and the handler has just saved a
	// checkpoint or its DrainTimeout has passed.
	ErrShutdown = errors.New("the executor is shutting down")
	// ErrCutOff: no gateway has been heard for so long that the item may be given to another instance.
	ErrCutOff = errors.New("cut off from Hotaru")
)

type permanentError struct{ error }

func (p permanentError) Unwrap() error { return p.error }

// Permanent marks a failure that a retry would not fix, so that none is made.
// It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

func parseTrigger(trigger *protocol.Frame) (*Execution, error) {
	scheduledAt, err := time.Parse(time.RFC3339Nano, trigger.Get(protocol.KeyScheduledAt))
	if err != nil {
		return nil, fmt.Errorf("the trigger's scheduled time cannot be read: %w", err)
	}
	return &Execution{
		ID:             trigger.Get(protocol.KeyExecution),
		Job:            trigger.Get(protocol.KeyJob),
		ScheduledAt:    inZone(scheduledAt, trigger.Get(protocol.KeyZone), int(trigger.Int(protocol.KeyZoneOffset))),
		Params:         maps.Collect(trigger.Under(protocol.ParamPrefix)),
		Attempt:        int(trigger.Int(protocol.KeyRetries)) + 1,
		IdempotencyKey: trigger.Get(protocol.KeyIdempotencyKey),
		FencingToken:   trigger.Int(protocol.KeyToken),
		Item:           int(trigger.Int(protocol.KeyItem)),
		Items:          max(int(trigger.Int(protocol.KeyItems)), 1),
		ItemParam:      trigger.Get(protocol.KeyItemParam),
		Checkpoint:     trigger.Get(protocol.KeyCheckpoint),
		Script: Script{
			Language: trigger.Get(protocol.KeyLanguage), Source: trigger.Get(protocol.KeyScript),
			Version: trigger.Int(protocol.KeyJobVersion),
		},
		TraceParent: trigger.Get(protocol.KeyTraceParent),
		secrets:     secretsOf(trigger),
	}, nil
}

// zones maps a name to this host's *time.Location, which is nil if it has none.
var zones sync.Map

// inZone uses this host's rules for the zone only where they agree with
// Hotaru's offset, so that the local time is always the one that was scheduled.
func inZone(t time.Time, name string, offset int) time.Time {
	known, ok := zones.Load(name)
	if !ok {
		zone, _ := time.LoadLocation(name)
		known, _ = zones.LoadOrStore(name, zone)
	}
	if zone := known.(*time.Location); zone != nil {
		if _, own := t.In(zone).Zone(); own == offset {
			return t.In(zone)
		}
	}
	return t.In(time.FixedZone(name, offset))
}
