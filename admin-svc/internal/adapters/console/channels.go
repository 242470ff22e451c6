package console

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const channelsPath = "/settings/channels"

type channelsPage struct {
	Channels   []api.Channel
	Hosts      []api.AllowedHost
	Deliveries api.Page[api.Delivery]
}

func (s *server) channels(r *request) (page, error) {
	all := control.Paging{Limit: control.MaxPageSize}
	channels, err := s.Alerts.Channels(r.ctx, r.caller, all)
	if err != nil {
		return page{}, err
	}
	hosts, err := s.Alerts.Hosts(r.ctx, r.caller, all)
	if err != nil {
		return page{}, err
	}
	deliveries, err := s.Alerts.Deliveries(r.ctx, r.caller, alerts.DeliveryFilter{}, r.paging())
	return page{
		Template: "channels", Title: r.T("Alert channels"),
		Data: channelsPage{channels.Items, hosts.Items, deliveries}, Refresh: defaultRefresh,
	}, err
}

func (r *request) describeAlerts(health alerts.Health) *api.Integration {
	detail := r.locale().Plural("%d channel", "%d channels", health.Channels)
	switch health.State {
	case api.IntegrationOff:
		detail = r.T("No channel is set up, so nobody is told of failures.")
	case api.IntegrationFailing:
		detail = health.Failure.Channel + ": " + r.locale().translate(health.Failure.LastError, health.Failure.Coded)
	}
	return &api.Integration{State: health.State, Detail: detail}
}

// editChannel makes a new channel if the query names none.
func (s *server) editChannel(r *request) (*form, error) {
	name, f := r.namedForm(channelsPath, r.T("Edit"), r.T("Its host must be among the allowed hosts."))
	if err := r.requireAdmin(alerts.ActionSaveChannel, name); err != nil {
		return nil, err
	}
	mail := when("type", string(api.ChannelEmail))
	f.Submit, f.Fields = r.T("Save"), []field{
		{
			Name: "type", Label: r.T("Type"), Kind: choiceField,
			Options: r.options("webhook", "email", "slack", "dingtalk", "wecom", "feishu"),
		},
		{Name: "url", Label: "URL", Required: true, Hint: r.T("http or https. For email: smtp, smtps or smtp+plain.")},
		{Name: "secret", Label: r.T("Secret"), Kind: passwordField, Hint: r.T("The signing secret, or the SMTP password.")},
		{Name: "username", Label: r.T("User name"), When: mail},
		{Name: "from", Label: r.T("Sender"), When: mail},
		{Name: "to", Label: r.T("Recipients"), Kind: listField, When: mail, Hint: r.T("One on each line.")},
		{Name: "ehlo", Label: r.T("EHLO name"), When: mail, Hint: r.T("Leave it empty for the name of Hotaru's host.")},
		{Name: "groups", Label: r.T("Groups"), Kind: listField, Hint: r.T("One on each line. Leave it empty for all.")},
		{
			Name: "kinds", Label: r.T("Troubles"), Kind: checksField,
			Options: r.options("failed", "missed", "deadline", "offline", "unstopped", "silent"), Hint: r.T("Tick none for all."),
		},
		r.reasonField(),
	}
	if name == "" {
		f.Title, f.Fields = r.T("New channel"), slices.Insert(f.Fields, 0, field{Name: "name", Label: r.T("Name"), Required: true})
		f.expectVersion(api.Absent)
	} else {
		doc, err := s.Alerts.Channel(r.ctx, r.caller, name)
		if err != nil {
			return nil, err
		}
		f.expectVersion(doc.Version)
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
	f.Do = func(in *input) (formResult, error) {
		doc := in.channel()
		doc.ExpectedVersion = in.expectedVersion()
		_, err := s.Alerts.PutChannel(r.ctx, r.caller, in.nameToSave(name), doc, in.text("reason"))
		if name == "" {
			err = explainNameTaken(err, "name", r.T("This name is taken."), func() error {
				_, err := s.Alerts.Channel(r.ctx, r.caller, in.text("name"))
				return err
			})
		}
		return formResult{Message: r.T("Saved.")}, err
	}
	return &f, nil
}

func (in *input) channel() api.Channel {
	doc := api.Channel{
		Type: api.ChannelType(in.text("type")), URL: in.text("url"), Secret: in.verbatim("secret"), Groups: in.list("groups"),
	}
	if doc.Type == api.ChannelEmail {
		doc.Username, doc.From, doc.To = in.text("username"), in.text("from"), in.list("to")
		doc.EHLO = in.text("ehlo")
	}
	for _, kind := range in.values["kinds"] {
		doc.Kinds = append(doc.Kinds, api.TroubleKind(kind))
	}
	return doc
}

func (s *server) testChannel(r *request) (*form, error) {
	name, f := r.namedForm(channelsPath, r.T("Send a test"), r.T("Sends one message through the channel now."))
	f.Do = func(*input) (formResult, error) {
		delivery, err := s.Alerts.TestChannel(r.ctx, r.caller, name)
		if err == nil && delivery.State != api.DeliverySent {
			cause := text.FromView(delivery.LastError, delivery.Coded)
			err = fault.New(fault.Conflict, "channel-test-failed", "It was not delivered: %s", cause)
		}
		return formResult{Message: r.T("It was delivered.")}, err
	}
	return &f, r.requireAdmin(alerts.ActionTestChannel, name)
}

func (s *server) deleteChannel(r *request) (*form, error) {
	return r.deleteForm(channelsPath, alerts.ActionDeleteChannel, r.T("It gets no further alerts."), s.Alerts.DeleteChannel)
}

func (s *server) allowHost(r *request) (*form, error) {
	return &form{
		Title: r.T("Allow a host"), Submit: r.T("Allow"), Back: channelsPath,
		Fields: []field{
			{
				Name: "host", Label: r.T("Host"), Required: true,
				Hint: r.T("A name or an IP address. Without a port, it stands for every port."),
			},
			r.reasonField(),
		},
		Do: func(in *input) (formResult, error) {
			_, err := s.Alerts.Allow(r.ctx, r.caller, in.text("host"), in.text("reason"))
			return formResult{Message: r.T("Saved.")}, err
		},
	}, r.requireAdmin(alerts.ActionAllowHost, "")
}

func (s *server) disallowHost(r *request) (*form, error) {
	return r.deleteForm(channelsPath, alerts.ActionDisallowHost, r.T("Channels can no longer call it."), s.Alerts.Disallow)
}
