package alerts

import (
	"context"
	"crypto/rand"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	maxChannels = 200
	maxHosts    = 1000
)

// authorise admits only an admin of all groups: a channel can take any group's troubles.
func authorise(caller app.Caller) error {
	return caller.Require(app.Administer, app.AllGroups)
}

func (s *Service) setupFor(ctx context.Context, caller app.Caller, action string) (_ Setup, err error) {
	defer caller.Audit(ctx, &app.Act{Action: action, Reads: true}, &err)
	if err := authorise(caller); err != nil {
		return Setup{}, err
	}
	return s.Setups.Setup(ctx)
}

// changeFor audits a refusal as act, and a change by its own entry.
func (s *Service) changeFor(ctx context.Context, caller app.Caller, act app.Act, decide func(Setup, time.Time) (Change, error)) (err error) {
	defer caller.Audit(ctx, &act, &err)
	if err := authorise(caller); err != nil {
		return err
	}
	if err := job.CheckText("reason", act.Reason); err != nil {
		return err
	}
	return s.Setups.ChangeSetup(ctx, func(setup Setup, now time.Time) (Change, error) {
		change, err := decide(setup, now)
		change.Audit.Actor, change.Audit.Reason = caller.Actor(), strings.Trim(act.Reason+"; "+change.Audit.Reason, "; ")
		return change, err
	})
}

// Channels returns a page of the channels, by name.
func (s *Service) Channels(ctx context.Context, caller app.Caller, paging control.Paging) (api.Page[api.Channel], error) {
	setup, err := s.setupFor(ctx, caller, "channel.read")
	var shown []api.Channel
	for _, channel := range setup.Channels {
		shown = append(shown, channel.masked())
	}
	return app.PageByName(shown, paging, func(c api.Channel) string { return c.Name }), err
}

// Channel returns one channel.
func (s *Service) Channel(ctx context.Context, caller app.Caller, name string) (api.Channel, error) {
	setup, err := s.setupFor(ctx, caller, "channel.read")
	if err != nil {
		return api.Channel{}, err
	}
	channel, err := setup.channel(name)
	return channel.masked(), err
}

// PutChannel creates or replaces the channel of that name, which doc need not
// repeat. It is a Conflict if the host is not allowed, or if the channel is not at doc's expected version.
func (s *Service) PutChannel(ctx context.Context, caller app.Caller, name string, doc api.Channel, reason string) (api.Channel, error) {
	var saved Channel
	err := s.changeFor(ctx, caller, app.Act{Action: "channel.save", Subject: name, Reason: reason}, func(setup Setup, now time.Time) (Change, error) {
		if doc.Name != "" && doc.Name != name {
			var faults fault.Fields
			faults.Add("name", "%.64q is not the name in the path, %.64q", doc.Name, name)
			return Change{}, faults.Err()
		}
		entry := api.AuditEntry{Action: "channel.create", Subject: name}
		stored, err := setup.channel(name)
		if err := expected.Version("channel", name, doc.ExpectedVersion, stored.Version); err != nil {
			return Change{}, err
		}
		switch {
		case err == nil:
			entry.Action, entry.Before = "channel.update", message.AuditValue(stored.masked())
		case len(setup.Channels) >= maxChannels:
			return Change{}, fault.New(fault.Conflict, "there are %d channels, which is the most", maxChannels)
		default:
			stored.ID, stored.CreatedAt, stored.Version = rand.Text(), now, expected.First(now)
		}
		saved = Channel{Channel: unmask(doc, stored), ID: stored.ID}
		saved.Name, saved.CreatedAt, saved.Version = name, stored.CreatedAt, stored.Version
		saved.ExpectedVersion = 0
		if err := check(saved.Channel); err != nil {
			return Change{}, err
		}
		if err := setup.permit(saved.URL); err != nil || reflect.DeepEqual(saved, stored) {
			return Change{}, err
		}
		saved.Version++
		if entry.Before != nil && (saved.URL != stored.URL || saved.Secret != stored.Secret) {
			entry.Reason = "its URL or secret was replaced" // Before and after may look the same.
		}
		entry.After = message.AuditValue(saved.masked())
		return Change{Save: &saved, Audit: entry}, nil
	})
	return saved.masked(), err
}

// DeleteChannel removes a channel, and gives up its pending deliveries.
func (s *Service) DeleteChannel(ctx context.Context, caller app.Caller, name, reason string) error {
	return s.changeFor(ctx, caller, app.Act{Action: "channel.delete", Subject: name, Reason: reason}, func(setup Setup, _ time.Time) (Change, error) {
		stored, err := setup.channel(name)
		return Change{Delete: name, Audit: api.AuditEntry{Action: "channel.delete", Subject: name, Before: message.AuditValue(stored.masked())}}, err
	})
}

// TestChannel tries once to send a test notice, ahead of any that wait. A try
// that fails is no error, but a failed delivery.
func (s *Service) TestChannel(ctx context.Context, caller app.Caller, name string) (api.Delivery, error) {
	var channel Channel
	var notice api.Notice
	err := s.changeFor(ctx, caller, app.Act{Action: "channel.test", Subject: name}, func(setup Setup, now time.Time) (_ Change, err error) {
		channel, err = setup.channel(name)
		if err != nil {
			return Change{}, err
		}
		notice = newNotice(api.NoticeTest, name, nil, now)
		return Change{Audit: api.AuditEntry{Action: "channel.test", Subject: name}}, setup.permit(channel.URL)
	})
	if err != nil {
		return api.Delivery{}, err
	}
	try, cancel := context.WithTimeout(ctx, s.Timing.Send)
	defer cancel()
	outcome := Outcome{State: api.DeliverySent}
	if err := s.Sender.Send(try, channel.Channel, notice); err != nil {
		outcome = Outcome{State: api.DeliveryFailed, Error: err.Error()}
	}
	return s.History.Record(ctx, notice, outcome)
}

// Hosts returns a page of the allowed hosts, by name.
func (s *Service) Hosts(ctx context.Context, caller app.Caller, paging control.Paging) (api.Page[api.AllowedHost], error) {
	setup, err := s.setupFor(ctx, caller, "host.read")
	var hosts []api.AllowedHost
	for _, host := range setup.Hosts {
		hosts = append(hosts, api.AllowedHost{Host: host})
	}
	return app.PageByName(hosts, paging, func(h api.AllowedHost) string { return h.Host }), err
}

// Allow lets channels call a host. Allowing it twice is harmless.
func (s *Service) Allow(ctx context.Context, caller app.Caller, text, reason string) (api.AllowedHost, error) {
	host, malformed := parseHost(text)
	return api.AllowedHost{Host: host}, s.changeFor(ctx, caller, app.Act{Action: "host.allow", Subject: host, Reason: reason}, func(setup Setup, _ time.Time) (Change, error) {
		switch {
		case malformed != nil || slices.Contains(setup.Hosts, host):
			return Change{}, malformed
		case len(setup.Hosts) >= maxHosts:
			return Change{}, fault.New(fault.Conflict, "there are %d allowed hosts, which is the most", maxHosts)
		}
		return Change{Allow: host, Audit: api.AuditEntry{Action: "host.allow", Subject: host}}, nil
	})
}

// Disallow undoes Allow. Channels that call the host stay, and their tries fail.
func (s *Service) Disallow(ctx context.Context, caller app.Caller, text, reason string) error {
	host, err := parseHost(text)
	return s.changeFor(ctx, caller, app.Act{Action: "host.disallow", Subject: host, Reason: reason}, func(setup Setup, _ time.Time) (Change, error) {
		if err == nil && !slices.Contains(setup.Hosts, host) {
			err = fault.New(fault.NotFound, "%s is not among the allowed hosts", host)
		}
		return Change{Disallow: host, Audit: api.AuditEntry{Action: "host.disallow", Subject: host}}, err
	})
}

// Deliveries returns a page of the deliveries, newest first.
func (s *Service) Deliveries(ctx context.Context, caller app.Caller, filter DeliveryFilter, paging control.Paging) (_ api.Page[api.Delivery], err error) {
	defer caller.Audit(ctx, &app.Act{Action: "delivery.read", Reads: true}, &err)
	if err := authorise(caller); err != nil {
		return api.Page[api.Delivery]{}, err
	}
	if filter.Channel != "" && !channelName.MatchString(filter.Channel) {
		return api.Page[api.Delivery]{Items: []api.Delivery{}}, nil // PostgreSQL cannot even compare some texts.
	}
	return s.History.Deliveries(ctx, filter, paging)
}
