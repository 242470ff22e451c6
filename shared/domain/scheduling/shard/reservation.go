package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Reservation is a shard's promise that it can carry out its part of a change that spans shards.
// Until the change is decided, the shard answers Busy to any edit that could break the promise.
// Slots, triggers and pauses go on. A reservation is stored, so it binds the next owner too.
type Reservation struct {
	// Change is the key under which the change is decided.
	Change string `json:"change"`
	// Deadline is when, on the database's clock, the change can no longer be committed.
	Deadline time.Time `json:"deadline"`

	// Saves and Deletes have ids of jobs.
	Saves   []string `json:"saves,omitempty"`
	Deletes []string `json:"deletes,omitempty"`
	// UsesCalendars has the calendars that the saved jobs name.
	UsesCalendars   []string `json:"usesCalendars,omitempty"`
	DeletesCalendar string   `json:"deletesCalendar,omitempty"`
	// Digest, if set, is that of a change which may be made any number of times. Changes with
	// the same digest do not wait for each other, so replicas can declare their jobs together.
	Digest string `json:"digest,omitempty"`
}

// reservations has those of the changes that are prepared, and not yet carried out or released.
type reservations []*heldReservation

// heldReservation is a Reservation with an index of its jobs.
type heldReservation struct {
	Reservation
	jobs map[string]bool
}

func (rs *reservations) add(stored Reservation) {
	held := &heldReservation{Reservation: stored, jobs: make(map[string]bool, len(stored.Saves)+len(stored.Deletes))}
	for _, id := range slices.Concat(stored.Saves, stored.Deletes) {
		held.jobs[id] = true
	}
	*rs = append(*rs, held)
}

func (r *heldReservation) conflictsWith(wanted *Reservation) bool {
	if r.Digest != "" && r.Digest == wanted.Digest {
		return false
	}
	isHeld := func(id string) bool { return r.jobs[id] }
	return slices.ContainsFunc(wanted.Saves, isHeld) || slices.ContainsFunc(wanted.Deletes, isHeld) ||
		slices.Contains(wanted.UsesCalendars, r.DeletesCalendar) || slices.Contains(r.UsesCalendars, wanted.DeletesCalendar)
}

// blocks reports whether the request would edit what another change has reserved.
func (rs *reservations) blocks(request Request) bool {
	if len(*rs) == 0 {
		return false
	}
	var wanted *Reservation
	switch {
	case request.Kind == Prepare:
		wanted = request.Reservation
	case request.Kind == Save && request.Reserved == "":
		wanted = &Reservation{Saves: request.SavedJobs(), Deletes: request.Deletes, UsesCalendars: request.Calendars()}
	case request.Kind == Delete:
		wanted = &Reservation{Deletes: []string{request.Job}}
	}
	return wanted != nil && slices.ContainsFunc(*rs, func(held *heldReservation) bool { return held.conflictsWith(wanted) })
}

// prepare makes every check that the Save will make. Its request has only those
// documents whose check depends on what is stored: the ones with masked secrets.
func (s *Shard) prepare(request Request, now time.Time) error {
	if request.Reservation == nil {
		return fault.New(fault.Invalid, "request-reserves-nothing", "the request reserves nothing")
	}
	if err := s.checkEdit(request); err != nil {
		return err
	}
	if _, _, err := s.compileAll(request.Jobs, now); err != nil {
		return err
	}
	s.reservations.add(*request.Reservation)
	s.pending.Reserved = append(s.pending.Reserved, *request.Reservation)
	return nil
}

// release ends the reservation of a change, if the shard has one.
func (s *Shard) release(change string) {
	held := slices.IndexFunc(s.reservations, func(r *heldReservation) bool { return r.Change == change })
	if held < 0 {
		return
	}
	s.reservations = slices.Delete(s.reservations, held, held+1)
	// One commit cannot both insert and delete a row.
	if unstored := slices.IndexFunc(s.pending.Reserved, func(r Reservation) bool { return r.Change == change }); unstored >= 0 {
		s.pending.Reserved = slices.Delete(s.pending.Reserved, unstored, unstored+1)
		return
	}
	s.pending.Released = append(s.pending.Released, change)
}
