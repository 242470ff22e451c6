package alerts

import (
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

func TestAHostHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"Chat.Test": "chat.test", "chat.test:0443": "chat.test:443", "[0:0::1]": "::1", "[::1]:25": "[::1]:25", "127.0.0.1": "127.0.0.1",
		"": "", "*.chat.test": "", "https://chat.test": "", "chat.test/hook": "", "chat.test:": "", "chat.test:0": "", "chat.test:70000": "", "聊天.test": "",
	} {
		if got, err := parseHost(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestOnlyAnAllowedHostAndPortIsPermitted(t *testing.T) {
	config := Config{Hosts: []string{"chat.test", "hook.test:443", "mail.test:587"}}
	for url, want := range map[string]bool{
		"https://CHAT.test/x": true, "http://chat.test:8080": true, "https://hook.test/x": true, "smtp://mail.test": true,
		"http://hook.test/x": false, "smtps://mail.test": false, "https://a.chat.test": false, "https://chat.test.other.test": false,
		"https://chat.test@other.test": false, "https://other.test/chat.test": false, "https://other.test#@chat.test": false, "https:///chat.test": false,
	} {
		if err := config.requireAllowedHost(url); (err == nil) != want {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestABadChannelIsRefusedWithoutRepeatingItsSecrets(t *testing.T) {
	hook := api.Channel{Name: "值班-1", Type: api.ChannelWebhook, URL: "https://hook.test/T0KEN", Secret: "T0KEN"}
	mail := api.Channel{Name: "mail", Type: api.ChannelEmail, URL: "smtp://mail.test", Username: "u", Secret: "T0KEN", From: "a@x.test", To: []string{"B <b@x.test>"}}
	for _, c := range []struct {
		good  api.Channel
		spoil func(*api.Channel)
		want  string
	}{
		{hook, func(c *api.Channel) { c.Name = "a b" }, "name: must be"},
		{hook, func(c *api.Channel) { c.Type = "slak" }, "slack"},
		{hook, func(c *api.Channel) { c.Kinds = []api.TroubleKind{"ofline"} }, "offline"},
		{hook, func(c *api.Channel) { c.Groups = []string{""} }, "groups[0]"},
		{hook, func(c *api.Channel) { c.URL = "hook.test/T0KEN" }, "must start with https://"},
		{hook, func(c *api.Channel) { c.URL += "\n" }, "is not a URL"},
		{hook, func(c *api.Channel) { c.URL = "https:///T0KEN" }, "a host is"},
		{hook, func(c *api.Channel) { c.Secret = "" }, "is required"},
		{hook, func(c *api.Channel) { c.Secret = "whsec_T0KEN!" }, "base64"},
		{hook, func(c *api.Channel) { c.Type = api.ChannelSlack }, "takes none"},
		{hook, func(c *api.Channel) { c.To = mail.To }, "only email"},
		{mail, func(c *api.Channel) { c.URL = "https://mail.test" }, "must start with smtp://"},
		{mail, func(c *api.Channel) { c.URL = "smtp://u:T0KEN@mail.test" }, "only a host and a port"},
		{mail, func(c *api.Channel) { c.URL = "smtp+plain://mail.test" }, "a login needs"},
		{mail, func(c *api.Channel) { c.Username = "" }, "go together"},
		{mail, func(c *api.Channel) { c.To = slices.Repeat(c.To, 51) }, "to: has 51 items; the most is 50"},
		{mail, func(c *api.Channel) { c.Groups = slices.Repeat([]string{"g"}, 1001) }, "groups: has 1001 items"},
		{mail, func(c *api.Channel) { c.Kinds = slices.Repeat(kinds[:4], 5) }, "kinds: has 20 items"},
		{mail, func(c *api.Channel) { c.To = nil }, "to: is required"},
		{mail, func(c *api.Channel) { c.From = "a@x.test\r\nBcc: c@x.test" }, "not one e-mail address"},
	} {
		if err := check(c.good); err != nil {
			t.Fatal(err)
		}
		c.spoil(&c.good)
		if err := check(c.good); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "T0KEN") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAStoredSecretDoesNotFollowAChannelToAnotherServer(t *testing.T) {
	stored := Channel{Channel: api.Channel{Name: "ops", Type: api.ChannelWebhook, URL: "https://u:p@hook.test/a?b=c", Secret: "hush"}}
	for url, want := range map[string][2]string{
		stored.masked().URL:    {stored.URL, "hush"},
		"https://hook.test/b":  {"https://hook.test/b", "hush"},
		"http://hook.test/a":   {"http://hook.test/a", spec.Masked},
		"https://other.test/a": {"https://other.test/a", spec.Masked},
	} {
		doc := stored.masked()
		doc.URL = url
		got := unmask(doc, stored)
		if [2]string{got.URL, got.Secret} != want || (check(got) == nil) != (want[1] == "hush") {
			t.Errorf("%s: got %+v, %v", url, got, check(got))
		}
	}
}
