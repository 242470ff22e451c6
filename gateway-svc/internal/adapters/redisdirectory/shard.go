package redisdirectory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
)

var errUnlisted = errors.New("the gateway's sessions are not stored")

// shard caches what Redis has for one gateway shard, so that unchanged entries are not transferred again. The
// script checks the cached version and revision at each call.
type shard struct {
	key string
	// listed is set if the last exchange left version in Redis.
	listed  bool
	version int64
	// held is the latest lease. Its token serves as a floor even while the bus is down.
	held roster.LeasedShard
	// incomplete is set while held lacks a gateway's entries, because they could not be decoded.
	incomplete bool
	// disturbed is the latest value from Redis. After a flush it may be earlier than held.DisturbedAt.
	disturbed int64
}

// request returns the call of exchange.lua.
func (s *shard) request(ctx context.Context, gateway string, listing app.Listing, now time.Time, ttl time.Duration) (call, error) {
	verb, script := "evalsha", exchangeHash
	if !s.listed {
		verb, script = "eval", exchangeScript
	}
	var entries []byte
	if !s.listed || s.version != listing.Version {
		var err error
		entries, err = json.Marshal(listing.Entries)
		if err != nil {
			return call{}, err
		}
	}
	return newCall(ctx, verb, script, s.key, gateway, now.UnixNano(), ttl.Microseconds(),
		max(listing.TokenFloor, s.held.Token), listing.Version, entries, s.held.Revision, s.incomplete, listing.CommitToken), nil
}

// applyReply updates the cache from the reply to a request. It returns nil if another gateway leases the shard.
func (s *shard) applyReply(c call, listing app.Listing, now time.Time, log *slog.Logger) (*roster.LeasedShard, error) {
	s.listed = false
	reply, err := c.StringSlice()
	switch {
	case err != nil:
		return nil, err
	case slices.Equal(reply, []string{"unlisted"}):
		return nil, errUnlisted
	case slices.Equal(reply, []string{"listed"}):
		*s = shard{key: s.key, listed: true, version: listing.Version, held: roster.LeasedShard{Token: s.held.Token}}
		return nil, nil
	case len(reply) < 5:
		return nil, fmt.Errorf("unexpected reply %q", reply)
	}
	token, tokenErr := strconv.ParseInt(reply[1], 10, 64)
	disturbed, timeErr := strconv.ParseInt(reply[2], 10, 64)
	if err := errors.Join(tokenErr, timeErr); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.key, err)
	}
	s.listed, s.version = true, listing.Version
	s.held.Shard, s.held.Token = listing.Shard, token
	s.held.CommitToken = reply[4]
	if revision := reply[3]; revision != s.held.Revision {
		s.held.Revision = revision
		s.setEntries(reply[5:], log)
	}
	if disturbed != s.disturbed {
		s.disturbed = disturbed
		s.held.DisturbedAt = roster.NextDisturbedAt(s.held.DisturbedAt, time.Unix(0, disturbed))
	}
	if s.incomplete {
		// While some sessions are missing, absence from the roster proves nothing. The next request tells Redis so.
		s.held.DisturbedAt = roster.NextDisturbedAt(s.held.DisturbedAt, now)
	}
	return new(s.held), nil
}

// setEntries takes each gateway's id followed by its entries.
func (s *shard) setEntries(pairs []string, log *slog.Logger) {
	wasIncomplete := s.incomplete
	s.held.Entries, s.incomplete = nil, false
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		entries, err := decodeEntries(pairs[1])
		if err != nil && !wasIncomplete {
			log.Warn("cannot read a gateway's sessions in Redis; the shard's roster stays incomplete",
				"key", s.key, "gateway", pairs[0], "error", err)
		}
		s.held.Entries = append(s.held.Entries, entries...)
		s.incomplete = s.incomplete || err != nil
	}
}

func decodeEntries(text string) ([]roster.Entry, error) {
	var entries []roster.Entry
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, err
	}
	// roster.Merge relies on this.
	if slices.ContainsFunc(entries, func(e roster.Entry) bool { return len(e.Instance.Sessions) == 0 }) {
		return nil, errors.New("an entry has no session")
	}
	return entries, nil
}

// needsFullCall reports whether a call did nothing because Redis lacked the script or the entries.
func needsFullCall(err error) bool {
	return errors.Is(err, errUnlisted) || redis.HasErrorPrefix(err, "NOSCRIPT")
}
