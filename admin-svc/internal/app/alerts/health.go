package alerts

import (
	"context"
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxUnknownNamed bounds the findings of unknown channels in one group.
const maxUnknownNamed = 20

// ChannelNames returns the name of each channel.
func (s *Service) ChannelNames(ctx context.Context) ([]string, error) {
	config, err := s.Configs.Config(ctx)
	names := make([]string, len(config.Channels))
	for i, channel := range config.Channels {
		names[i] = channel.Name
	}
	return names, err
}

// Findings names the channels that fail, and those of uses that do not exist.
// Only an admin is told a channel's error, which may name its host.
func (s *Service) Findings(ctx context.Context, caller identity.Caller, uses []control.ChannelUse) ([]api.Finding, error) {
	config, err := s.Configs.Config(ctx)
	if err != nil {
		return nil, err
	}
	failures, err := s.History.LatestFailures(ctx)
	if err != nil {
		return nil, err
	}
	var findings []api.Finding
	for _, channel := range config.Channels {
		failure, failing := failures[channel.Name]
		if !failing || failure.CreatedAt.Before(channel.CreatedAt) {
			continue
		}
		detail := text.New("channel-failing", "The alert channel %s is failing.", channel.Name)
		advice := text.New("advice-tell-admin", "Tell an admin.")
		if requireAdmin(caller) == nil {
			cause := text.FromView(failure.LastError, failure.Coded)
			detail = text.New("channel-failing-because", "The alert channel %s is failing: %s", channel.Name, cause)
			advice = text.New("advice-mend-channel", "Mend the channel or its receiver, and try it with `hotaru alerts channels test`.")
		}
		findings = append(findings, cluster.NewFinding("alerts", detail, advice))
	}
	named := map[string]int{}
	for _, use := range uses {
		if _, err := config.channel(use.Channel); err == nil || named[use.Group] == maxUnknownNamed {
			continue
		}
		named[use.Group]++
		findings = append(findings, cluster.NewFinding("alerts",
			text.New("channel-of-job-missing", "Job %s names the alert channel %q, which does not exist.", use.Job, use.Channel),
			text.New("advice-add-channel", "Add the channel, or mend the job."), use.Group))
	}
	return findings, nil
}

// Health is how the channels are doing as a whole.
type Health struct {
	// State is off without a channel, unknown until one has been tried, and failing if the latest try of any has failed.
	State    string
	Channels int
	// Failure is the delivery that makes State failing.
	Failure api.Delivery
}

// Health judges each channel by its latest delivery that has been tried.
func (s *Service) Health(ctx context.Context, caller identity.Caller) (Health, error) {
	config, err := s.configFor(ctx, caller, ActionReadChannel)
	if err != nil || len(config.Channels) == 0 {
		return Health{State: api.IntegrationOff}, err
	}
	deliveries, err := s.History.Deliveries(ctx, DeliveryFilter{}, control.Paging{Limit: control.MaxPageSize})
	health := Health{State: api.IntegrationUnknown, Channels: len(config.Channels)}
	for _, channel := range config.Channels {
		latest := slices.IndexFunc(deliveries.Items, func(d api.Delivery) bool {
			return d.Channel == channel.Name && (d.State == api.DeliverySent || d.LastError != "")
		})
		if latest < 0 {
			continue
		}
		if deliveries.Items[latest].State != api.DeliverySent {
			health.State, health.Failure = api.IntegrationFailing, deliveries.Items[latest]
			break
		}
		health.State = api.IntegrationOK
	}
	return health, err
}
