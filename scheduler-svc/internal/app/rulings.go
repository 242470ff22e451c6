package app

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Rulings is a node's copy of the rule book.
type Rulings struct {
	book    RuleBook
	log     *slog.Logger
	zones   zoneCache
	current atomic.Pointer[shard.Rules]
}

// NewRulings returns rulings that are empty until they are refreshed.
func NewRulings(book RuleBook, log *slog.Logger) *Rulings {
	r := &Rulings{book: book, log: log, zones: zoneCache{log: log}}
	r.current.Store(&shard.Rules{Version: -1, Zones: tzdb.BuiltIn()})
	return r
}

// Current returns the rules as they were last read.
func (r *Rulings) Current() *shard.Rules { return r.current.Load() }

// Calendars returns the calendars as they were last read.
func (r *Rulings) Calendars() calendar.Set { return r.current.Load().Calendars }

// Zones returns the zone data as it was last read.
func (r *Rulings) Zones() *tzdb.Data { return r.current.Load().Zones }

// zonesOf returns the data that a shard's cursors are planned by. One that has no release yet takes that in force.
func (r *Rulings) zonesOf(ctx context.Context, store ZoneStore, release string) (*tzdb.Data, error) {
	if release == "" {
		return r.Zones(), nil
	}
	return r.zones.get(ctx, store, release)
}

// refresh returns the rules with every change that was committed before the call.
func (r *Rulings) refresh(ctx context.Context) (*shard.Rules, error) {
	return r.refreshFrom(ctx, r.book)
}

// refreshFrom is refresh on other connections. It takes no lock, so a caller
// whose connections are busy holds up no other.
func (r *Rulings) refreshFrom(ctx context.Context, book RuleBook) (*shard.Rules, error) {
	for {
		before := r.current.Load()
		version, err := book.RulesVersion(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the version of the rules: %w", err)
		}
		if before.Version == version {
			return before, nil
		}
		rules, err := r.read(ctx, book, version)
		if err != nil {
			return nil, err
		}
		// If another caller was quicker, either copy may be the newer.
		if r.current.CompareAndSwap(before, rules) {
			return rules, nil
		}
	}
}

func (r *Rulings) read(ctx context.Context, book RuleBook, version int64) (*shard.Rules, error) {
	docs, err := book.Calendars(ctx)
	if err != nil {
		return nil, fmt.Errorf("read calendars: %w", err)
	}
	cordons, err := book.Cordons(ctx)
	if err != nil {
		return nil, fmt.Errorf("read cordons: %w", err)
	}
	rules := &shard.Rules{Version: version, Calendars: calendar.Set{}, Cordons: map[shard.Cordon]bool{}}
	rules.RestoredAt, rules.Held, err = book.Restoration(ctx)
	if err != nil {
		return nil, fmt.Errorf("read whether firing is held: %w", err)
	}
	rules.Zones, err = r.zones.inForceAt(ctx, book, time.Time{})
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		rules.Calendars[doc.Name], err = calendar.Compile(doc)
		if err != nil {
			r.log.Error("a corrupt calendar excludes nothing until it is saved again", "calendar", doc.Name, "error", err)
		}
	}
	for _, cordon := range cordons {
		rules.Cordons[shard.Cordon{Executor: cordon.Executor, Instance: cordon.Instance}] = true
	}
	return rules, nil
}
