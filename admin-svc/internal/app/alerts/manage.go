package alerts

import (
	"context"
	"crypto/rand"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/causes"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// The names of these use cases in the audit log.
const (
	ActionReadChannel   = "channel.read"
	ActionSaveChannel   = "channel.save"
	ActionDeleteChannel = "channel.delete"
	ActionTestChannel   = "channel.test"
	ActionReadHost      = "host.read"
	ActionAllowHost     = "host.allow"
	ActionDisallowHost  = "host.disallow"
	ActionReadDelivery  = "delivery.read"
)

const (
	maxChannels = 200
	maxHosts    = 1000
)

// requireAdmin admits only an admin of all groups: a channel can take any group's troubles.
func requireAdmin(caller identity.Caller) error {
	return caller.Require(identity.Administer, identity.AllGroups)
}

func (s *Service) configFor(ctx context.Context, caller identity.Caller, actionName string) (_ Config, err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: actionName, ReadOnly: true}, &err)
	if err := requireAdmin(caller); err != nil {
		return Config{}, err
	}
	return s.Configs.Config(ctx)
}

// changeFor audits a refusal as action, and a change by its own entry.
func (s *Service) changeFor(
	ctx context.Context, caller identity.Caller, action audit.Action, decide func(Config, time.Time) (ConfigChange, error),
) (err error) {
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := requireAdmin(caller); err != nil {
		return err
	}
	if err := job.CheckText("reason", action.Reason); err != nil {
		return err
	}
	return s.Configs.ChangeConfig(ctx, func(config Config, now time.Time) (ConfigChange, error) {
		change, err := decide(config, now)
		change.Audit.Actor, change.Audit.Reason = caller.Actor(), strings.Trim(action.Reason+"; "+change.Audit.Reason, "; ")
		return change, err
	})
}

// Channels returns a page of the channels, by name.
func (s *Service) Channels(ctx context.Context, caller identity.Caller, paging control.Paging) (api.Page[api.Channel], error) {
	config, err := s.configFor(ctx, caller, ActionReadChannel)
	var shown []api.Channel
	for _, channel := range config.Channels {
		shown = append(shown, channel.masked())
	}
	return control.PageByName(shown, paging, func(c api.Channel) string { return c.Name }), err
}

// Channel returns one channel.
func (s *Service) Channel(ctx context.Context, caller identity.Caller, name string) (api.Channel, error) {
	config, err := s.configFor(ctx, caller, ActionReadChannel)
	if err != nil {
		return api.Channel{}, err
	}
	channel, err := config.channel(name)
	return channel.masked(), err
}

// PutChannel creates or replaces the channel of that name, which doc need not
// repeat. It is a Conflict if the host is not allowed, or if the channel is not at doc's expected version.
func (s *Service) PutChannel(
	ctx context.Context, caller identity.Caller, name string, doc api.Channel, reason string,
) (api.Channel, error) {
	var saved Channel
	action := audit.Action{Name: ActionSaveChannel, Subject: name, Reason: reason}
	err := s.changeFor(ctx, caller, action, func(config Config, now time.Time) (ConfigChange, error) {
		if doc.Name != "" && doc.Name != name {
			var faults fault.Fields
			faults.AddMessage("name", causes.NameDiffersFromPath(doc.Name, name))
			return ConfigChange{}, faults.Err()
		}
		entry := api.AuditEntry{Action: "channel.create", Subject: name}
		stored, err := config.channel(name)
		if err := expected.Version(expected.Channel, name, doc.ExpectedVersion, stored.Version); err != nil {
			return ConfigChange{}, err
		}
		switch {
		case err == nil:
			entry.Action, entry.Before = "channel.update", message.AuditValue(stored.masked())
		case len(config.Channels) >= maxChannels:
			return ConfigChange{}, fault.New(fault.Conflict, "channel-limit", "there are %d channels, which is the most", maxChannels)
		default:
			stored.ID, stored.CreatedAt, stored.Version = rand.Text(), now, expected.First(now)
		}
		saved = Channel{Channel: unmask(doc, stored), ID: stored.ID}
		saved.Name, saved.CreatedAt, saved.Version = name, stored.CreatedAt, stored.Version
		saved.ExpectedVersion = 0
		if err := check(saved.Channel); err != nil {
			return ConfigChange{}, err
		}
		if err := config.requireAllowedHost(saved.URL); err != nil || reflect.DeepEqual(saved, stored) {
			return ConfigChange{}, err
		}
		saved.Version++
		if entry.Before != nil && (saved.URL != stored.URL || saved.Secret != stored.Secret) {
			entry.Reason = "its URL or secret was replaced" // Before and after may look the same.
		}
		entry.After = message.AuditValue(saved.masked())
		return ConfigChange{Save: &saved, Audit: entry}, nil
	})
	return saved.masked(), err
}

// DeleteChannel removes a channel, and gives up its pending deliveries.
func (s *Service) DeleteChannel(ctx context.Context, caller identity.Caller, name, reason string) error {
	action := audit.Action{Name: ActionDeleteChannel, Subject: name, Reason: reason}
	return s.changeFor(ctx, caller, action, func(config Config, _ time.Time) (ConfigChange, error) {
		stored, err := config.channel(name)
		entry := api.AuditEntry{Action: ActionDeleteChannel, Subject: name, Before: message.AuditValue(stored.masked())}
		return ConfigChange{Delete: name, Audit: entry}, err
	})
}

// TestChannel tries once to send a test notice, ahead of any that wait. A try
// that fails is no error, but a failed delivery.
func (s *Service) TestChannel(ctx context.Context, caller identity.Caller, name string) (api.Delivery, error) {
	var channel Channel
	var notice api.Notice
	action := audit.Action{Name: ActionTestChannel, Subject: name}
	err := s.changeFor(ctx, caller, action, func(config Config, now time.Time) (_ ConfigChange, err error) {
		channel, err = config.channel(name)
		if err != nil {
			return ConfigChange{}, err
		}
		notice = newNotice(api.NoticeTest, name, nil, now)
		return ConfigChange{Audit: api.AuditEntry{Action: ActionTestChannel, Subject: name}}, config.requireAllowedHost(channel.URL)
	})
	if err != nil {
		return api.Delivery{}, err
	}
	try, cancel := context.WithTimeout(ctx, s.Timing.SendTimeout)
	defer cancel()
	result := TryResult{State: api.DeliverySent}
	if err := s.Sender.Send(try, channel.Channel, notice); err != nil {
		result = TryResult{State: api.DeliveryFailed, Error: text.Of(err)}
	}
	return s.History.RecordDelivery(ctx, notice, result)
}

// Hosts returns a page of the allowed hosts, by name.
func (s *Service) Hosts(ctx context.Context, caller identity.Caller, paging control.Paging) (api.Page[api.AllowedHost], error) {
	config, err := s.configFor(ctx, caller, ActionReadHost)
	var hosts []api.AllowedHost
	for _, host := range config.Hosts {
		hosts = append(hosts, api.AllowedHost{Host: host})
	}
	return control.PageByName(hosts, paging, func(h api.AllowedHost) string { return h.Host }), err
}

// Allow lets channels call a host. Allowing it twice is harmless.
func (s *Service) Allow(ctx context.Context, caller identity.Caller, written, reason string) (api.AllowedHost, error) {
	host, malformed := parseHost(written)
	action := audit.Action{Name: ActionAllowHost, Subject: host, Reason: reason}
	return api.AllowedHost{Host: host}, s.changeFor(ctx, caller, action, func(config Config, _ time.Time) (ConfigChange, error) {
		switch {
		case malformed != nil || slices.Contains(config.Hosts, host):
			return ConfigChange{}, malformed
		case len(config.Hosts) >= maxHosts:
			return ConfigChange{}, fault.New(fault.Conflict, "host-limit", "there are %d allowed hosts, which is the most", maxHosts)
		}
		return ConfigChange{Allow: host, Audit: api.AuditEntry{Action: ActionAllowHost, Subject: host}}, nil
	})
}

// Disallow undoes Allow. Channels that call the host stay, and their tries fail.
func (s *Service) Disallow(ctx context.Context, caller identity.Caller, written, reason string) error {
	host, err := parseHost(written)
	action := audit.Action{Name: ActionDisallowHost, Subject: host, Reason: reason}
	return s.changeFor(ctx, caller, action, func(config Config, _ time.Time) (ConfigChange, error) {
		if err == nil && !slices.Contains(config.Hosts, host) {
			err = fault.New(fault.NotFound, "host-not-found", "%s is not among the allowed hosts", host)
		}
		return ConfigChange{Disallow: host, Audit: api.AuditEntry{Action: ActionDisallowHost, Subject: host}}, err
	})
}

// Deliveries returns a page of the deliveries, newest first.
func (s *Service) Deliveries(
	ctx context.Context, caller identity.Caller, filter DeliveryFilter, paging control.Paging,
) (_ api.Page[api.Delivery], err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadDelivery, ReadOnly: true}, &err)
	if err := requireAdmin(caller); err != nil {
		return api.Page[api.Delivery]{}, err
	}
	if filter.Channel != "" && !channelName.MatchString(filter.Channel) {
		return api.Page[api.Delivery]{Items: []api.Delivery{}}, nil // PostgreSQL cannot even compare some texts.
	}
	return s.History.Deliveries(ctx, filter, paging)
}
