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

// shard is what this process remembers of one gateway shard, mostly to save
// transfers. The script checks each memory against what is stored.
type shard struct {
	key string
	// listed is set if the last exchange left version in Redis.
	listed  bool
	version int64
	// held is the latest holding. Its token is a floor that needs no bus.
	held roster.Holding
	// blind is set while held lacks a listing that could not be read.
	blind bool
	// disturbed is as Redis last gave it, which after a flush may be earlier than held has it.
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
	return newCall(ctx, verb, script, s.key, gateway, now.UnixNano(),
		ttl.Microseconds(), max(listing.Floor, s.held.Token), listing.Version, entries, s.held.Revision, s.blind, listing.CommitToken), nil
}

// accept reads the reply to a request. The holding is nil if the shard is another's.
func (s *shard) accept(c call, listing app.Listing, now time.Time, log *slog.Logger) (*roster.Holding, error) {
	s.listed = false
	reply, err := c.StringSlice()
	switch {
	case err != nil:
		return nil, err
	case slices.Equal(reply, []string{"unlisted"}):
		return nil, errUnlisted
	case slices.Equal(reply, []string{"listed"}):
		s.listed, s.version, s.blind, s.disturbed, s.held = true, listing.Version, false, 0, roster.Holding{Token: s.held.Token}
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
		s.merge(reply[5:], log)
	}
	if disturbed != s.disturbed {
		s.disturbed = disturbed
		s.held.DisturbedAt = roster.Disturbed(s.held.DisturbedAt, time.Unix(0, disturbed))
	}
	if s.blind {
		// Absence means nothing while sessions are hidden. The next request tells Redis.
		s.held.DisturbedAt = roster.Disturbed(s.held.DisturbedAt, now)
	}
	return new(s.held), nil
}

// merge takes each gateway's id followed by its entries.
func (s *shard) merge(pairs []string, log *slog.Logger) {
	wasBlind := s.blind
	s.held.Entries, s.blind = nil, false
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		entries, err := decodeEntries(pairs[1])
		if err != nil && !wasBlind {
			log.Warn("cannot read a gateway's sessions in Redis; the shard's roster stays incomplete", "key", s.key, "gateway", pairs[0], "error", err)
		}
		s.held.Entries, s.blind = append(s.held.Entries, entries...), s.blind || err != nil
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

// forgotten reports whether a call did nothing, for want of what a fuller one brings.
func forgotten(err error) bool {
	return errors.Is(err, errUnlisted) || redis.HasErrorPrefix(err, "NOSCRIPT")
}
