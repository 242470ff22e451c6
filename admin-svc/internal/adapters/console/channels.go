package console

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const channelsPath = "/settings/channels"

type channelsPage struct {
	Channels   []api.Channel
	Hosts      []api.AllowedHost
	Deliveries api.Page[api.Delivery]
}

func (s *server) channels(v *visit) (page, error) {
	all := control.Paging{Limit: control.MaxPageSize}
	channels, err := s.Alerts.Channels(v.ctx, v.caller, all)
	if err != nil {
		return page{}, err
	}
	hosts, err := s.Alerts.Hosts(v.ctx, v.caller, all)
	if err != nil {
		return page{}, err
	}
	deliveries, err := s.Alerts.Deliveries(v.ctx, v.caller, alerts.DeliveryFilter{}, v.paging())
	return page{Template: "channels", Title: v.T("Alert channels"), Data: channelsPage{channels.Items, hosts.Items, deliveries}, Refresh: usualRefresh}, err
}

// stateOfAlerts judges each channel by its latest delivery that has been tried.
func (s *server) stateOfAlerts(v *visit) (*api.Integration, error) {
	all := control.Paging{Limit: control.MaxPageSize}
	channels, err := s.Alerts.Channels(v.ctx, v.caller, all)
	if err != nil || len(channels.Items) == 0 {
		return &api.Integration{State: api.IntegrationOff, Detail: v.T("No channel is set up, so nobody is told of failures.")}, err
	}
	deliveries, err := s.Alerts.Deliveries(v.ctx, v.caller, alerts.DeliveryFilter{}, all)
	state := &api.Integration{State: api.IntegrationUnknown, Detail: v.T("%d channel|%d channels", len(channels.Items))}
	for _, channel := range channels.Items {
		at := slices.IndexFunc(deliveries.Items, func(d api.Delivery) bool {
			return d.Channel == channel.Name && (d.State == api.DeliverySent || d.LastError != "")
		})
		if at < 0 {
			continue
		}
		if latest := deliveries.Items[at]; latest.State != api.DeliverySent {
			return &api.Integration{State: api.IntegrationFailing, Detail: channel.Name + ": " + v.say(latest.LastError)}, err
		}
		state.State = api.IntegrationOK
	}
	return state, err
}

// editChannel makes a new channel if the query names none.
func (s *server) editChannel(v *visit) (*form, error) {
	name, f := v.named(channelsPath, v.T("Edit"), v.T("Its host must be among the allowed hosts."))
	if err := v.administer("channel.save", name); err != nil {
		return nil, err
	}
	mail := when("type", string(api.ChannelEmail))
	f.Submit, f.Fields = v.T("Save"), []field{
		{Name: "type", Label: v.T("Type"), Kind: choiceField, Options: v.options("webhook", "email", "slack", "dingtalk", "wecom", "feishu")},
		{Name: "url", Label: "URL", Required: true, Hint: v.T("http or https. For email: smtp, smtps or smtp+plain.")},
		{Name: "secret", Label: v.T("Secret"), Kind: passwordField, Hint: v.T("The signing secret, or the SMTP password.")},
		{Name: "username", Label: v.T("User name"), When: mail},
		{Name: "from", Label: v.T("Sender"), When: mail},
		{Name: "to", Label: v.T("Recipients"), Kind: listField, When: mail, Hint: v.T("One on each line.")},
		{Name: "ehlo", Label: v.T("EHLO name"), When: mail, Hint: v.T("Leave it empty for the name of Hotaru's host.")},
		{Name: "groups", Label: v.T("Groups"), Kind: listField, Hint: v.T("One on each line. Leave it empty for all.")},
		{Name: "kinds", Label: v.T("Troubles"), Kind: checksField, Options: v.options("failed", "missed", "deadline", "offline", "unstopped", "silent"), Hint: v.T("Tick none for all.")},
		v.reasonField(),
	}
	if name == "" {
		f.Title, f.Fields = v.T("New channel"), slices.Insert(f.Fields, 0, field{Name: "name", Label: v.T("Name"), Required: true})
		f.expect(api.Absent)
	} else {
		doc, err := s.Alerts.Channel(v.ctx, v.caller, name)
		if err != nil {
			return nil, err
		}
		f.expect(doc.Version)
		for field, value := range map[string]string{
			"type": string(doc.Type), "url": doc.URL, "secret": doc.Secret, "username": doc.Username, "from": doc.From,
			"ehlo": doc.EHLO, "to": strings.Join(doc.To, "\n"), "groups": strings.Join(doc.Groups, "\n"),
		} {
			f.Values.Set(field, value)
		}
		for _, kind := range doc.Kinds {
			f.Values.Add("kinds", string(kind))
		}
	}
	f.Do = func(in *input) (outcome, error) {
		doc := in.channel()
		doc.ExpectedVersion = in.expected()
		_, err := s.Alerts.PutChannel(v.ctx, v.caller, in.nameToSave(name), doc, in.text("reason"))
		if name == "" {
			err = blameName(err, "name", v.T("This name is taken."), func() error {
				_, err := s.Alerts.Channel(v.ctx, v.caller, in.text("name"))
				return err
			})
		}
		return outcome{Message: v.T("Saved.")}, err
	}
	return &f, nil
}

func (in *input) channel() api.Channel {
	doc := api.Channel{Type: api.ChannelType(in.text("type")), URL: in.text("url"), Secret: in.verbatim("secret"), Groups: in.list("groups")}
	if doc.Type == api.ChannelEmail {
		doc.Username, doc.From, doc.To = in.text("username"), in.text("from"), in.list("to")
		doc.EHLO = in.text("ehlo")
	}
	for _, kind := range in.values["kinds"] {
		doc.Kinds = append(doc.Kinds, api.TroubleKind(kind))
	}
	return doc
}

func (s *server) testChannel(v *visit) (*form, error) {
	name, f := v.named(channelsPath, v.T("Send a test"), v.T("Sends one message through the channel now."))
	f.Do = func(*input) (outcome, error) {
		delivery, err := s.Alerts.TestChannel(v.ctx, v.caller, name)
		if err == nil && delivery.State != api.DeliverySent {
			err = fault.New(fault.Conflict, "%s", v.T("It was not delivered: %s", v.say(delivery.LastError)))
		}
		return outcome{Message: v.T("It was delivered.")}, err
	}
	return &f, v.administer("channel.test", name)
}

func (s *server) deleteChannel(v *visit) (*form, error) {
	return v.deletion(channelsPath, "channel.delete", v.T("It gets no further alerts."), s.Alerts.DeleteChannel)
}

func (s *server) allowHost(v *visit) (*form, error) {
	return &form{
		Title: v.T("Allow a host"), Submit: v.T("Allow"), Back: channelsPath,
		Fields: []field{{Name: "host", Label: v.T("Host"), Required: true, Hint: v.T("A name or an IP address. Without a port, it stands for every port.")}, v.reasonField()},
		Do: func(in *input) (outcome, error) {
			_, err := s.Alerts.Allow(v.ctx, v.caller, in.text("host"), in.text("reason"))
			return outcome{Message: v.T("Saved.")}, err
		},
	}, v.administer("host.allow", "")
}

func (s *server) disallowHost(v *visit) (*form, error) {
	return v.deletion(channelsPath, "host.disallow", v.T("Channels can no longer call it."), s.Alerts.Disallow)
}
