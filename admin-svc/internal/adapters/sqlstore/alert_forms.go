package sqlstore

import (
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
)

// The types here are the JSON that is stored, so a change to the API's keys changes no row. Two of them are
// converted from the API's types, so a new field there does not compile until it has a key, or "-", here.
//
// A notice has no such type. It is stored as the body that a webhook receives, only until it is delivered,
// and its keys cannot change without breaking every receiver.

// storedChannel is a body in alert_channels.
type storedChannel struct {
	channelFields
	ID string `json:"id"`
}

type channelFields struct {
	Name            string            `json:"name,omitempty"`
	Type            api.ChannelType   `json:"type"`
	URL             string            `json:"url"`
	Secret          string            `json:"secret,omitempty"`
	Username        string            `json:"username,omitempty"`
	From            string            `json:"from,omitempty"`
	To              []string          `json:"to,omitempty"`
	EHLO            string            `json:"ehlo,omitempty"`
	Groups          []string          `json:"groups,omitempty"`
	Kinds           []api.TroubleKind `json:"kinds,omitempty"`
	CreatedAt       time.Time         `json:"createdAt,omitzero"`
	Version         int64             `json:"version,omitempty"`
	ExpectedVersion int64             `json:"-"`
}

func newStoredChannel(channel alerts.Channel) storedChannel {
	return storedChannel{channelFields: channelFields(channel.Channel), ID: channel.ID}
}

func (s storedChannel) channel() alerts.Channel {
	s.Version = max(s.Version, 1) // 0.1.0 stored none.
	return alerts.Channel{Channel: api.Channel(s.channelFields), ID: s.ID}
}

// storedTracked is a body in alert_tracks.
type storedTracked struct {
	Trouble    troubleFields `json:"trouble"`
	OpenedAt   time.Time     `json:"openedAt,omitzero"`
	ClearSince time.Time     `json:"clearSince,omitzero"`
	ClosedAt   time.Time     `json:"closedAt,omitzero"`
	Relapses   int           `json:"relapses,omitempty"`
	Notified   []string      `json:"told,omitempty"`
}

type troubleFields struct {
	ID         string          `json:"id"`
	Kind       api.TroubleKind `json:"kind"`
	Job        string          `json:"job,omitempty"`
	Executor   string          `json:"executor"`
	Groups     []string        `json:"groups"`
	Since      time.Time       `json:"since,omitzero"`
	ResolvedAt time.Time       `json:"resolvedAt,omitzero"`
	Count      int64           `json:"count"`
	Detail     string          `json:"detail"`
	api.Coded  `json:"-"`
	Execution  string   `json:"execution,omitempty"`
	Owner      string   `json:"owner,omitempty"`
	Runbook    string   `json:"runbook,omitempty"`
	Channels   []string `json:"channels,omitempty"`
	Muted      bool     `json:"muted,omitempty"`
}

func newStoredTracked(t alerts.TrackedTrouble) storedTracked {
	return storedTracked{
		Trouble: troubleFields(t.Trouble), OpenedAt: t.OpenedAt, ClearSince: t.ClearSince, ClosedAt: t.ClosedAt,
		Relapses: t.Relapses, Notified: t.Notified,
	}
}

func (s storedTracked) tracked() alerts.TrackedTrouble {
	return alerts.TrackedTrouble{
		Trouble: api.Trouble(s.Trouble), OpenedAt: s.OpenedAt, ClearSince: s.ClearSince, ClosedAt: s.ClosedAt,
		Relapses: s.Relapses, Notified: s.Notified,
	}
}
