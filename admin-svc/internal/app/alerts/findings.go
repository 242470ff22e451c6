package alerts

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// maxUnknownNamed bounds the findings of unknown channels in one group.
const maxUnknownNamed = 20

// ChannelNames returns the name of each channel.
func (s *Service) ChannelNames(ctx context.Context) ([]string, error) {
	setup, err := s.Setups.Setup(ctx)
	names := make([]string, len(setup.Channels))
	for i, channel := range setup.Channels {
		names[i] = channel.Name
	}
	return names, err
}

// Findings names the channels that fail, and those of uses that do not exist.
// Only an admin is told a channel's error, which may name its host.
func (s *Service) Findings(ctx context.Context, caller app.Caller, uses []control.ChannelUse) ([]api.Finding, error) {
	setup, err := s.Setups.Setup(ctx)
	if err != nil {
		return nil, err
	}
	failures, err := s.History.LatestFailures(ctx)
	if err != nil {
		return nil, err
	}
	var findings []api.Finding
	for _, channel := range setup.Channels {
		failure, failing := failures[channel.Name]
		if !failing || failure.CreatedAt.Before(channel.CreatedAt) {
			continue
		}
		finding := api.Finding{Check: "alerts", Detail: fmt.Sprintf("The alert channel %s is failing.", channel.Name), Advice: "Tell an admin."}
		if authorise(caller) == nil {
			finding.Detail = fmt.Sprintf("The alert channel %s is failing: %s", channel.Name, failure.LastError)
			finding.Advice = "Mend the channel or its receiver, and try it with `hotaru alerts channels test`."
		}
		findings = append(findings, finding)
	}
	named := map[string]int{}
	for _, use := range uses {
		if _, err := setup.channel(use.Channel); err == nil || named[use.Group] == maxUnknownNamed {
			continue
		}
		named[use.Group]++
		findings = append(findings, api.Finding{
			Check: "alerts", Groups: []string{use.Group}, Advice: "Add the channel, or mend the job.",
			Detail: fmt.Sprintf("Job %s names the alert channel %q, which does not exist.", use.Job, use.Channel),
		})
	}
	return findings, nil
}
