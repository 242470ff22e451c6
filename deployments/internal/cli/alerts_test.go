package cli_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
)

func TestAlertsListsDeliveriesWithTheirErrors(t *testing.T) {
	serve(t, routes{"GET /alerts/deliveries": func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Get("channel") == "ops" && query.Get("state") == "pending" {
			page(api.Delivery{Channel: "ops", State: api.DeliveryPending, Tries: 3, Summary: "job a failed", LastError: "answered 503"})(w, r)
			return
		}
		page[api.Delivery]()(w, r)
	}})
	run("alerts").expect(t, 0, "No deliveries")
	run("alerts", "--channel=ops", "--state=pending").expect(t, 0, "pending  3", "job a failed", "answered 503")
	run("alerts", "--state=done").expect(t, 2, "--state")
}

func TestAChannelIsAddedWithItsSecretFromStandardInput(t *testing.T) {
	want := api.Channel{
		Name: "ops", Type: api.ChannelFeishu, URL: "https://chat.test/hook", Secret: "hush",
		Groups: []string{"a", "b"}, Kinds: []api.TroubleKind{api.TroubleDeadline},
	}
	serve(t, routes{
		"PUT /alerts/channels/ops": func(w http.ResponseWriter, r *http.Request) {
			if got := decode[api.Channel](t, r.Body); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v", got)
			}
			reply(api.Channel{Name: "ops"})(w, r)
		},
		"PUT /alerts/channels/other": refuse(http.StatusConflict, "the host is not allowed"),
	})
	pipe("hush\n", "alerts", "channels", "add", "ops", "--type=feishu", "--address", want.URL, "--secret-stdin", "--group=a,b", "--kind=deadline").expect(t, 0,
		"Saved the channel ops")
	run("alerts", "channels", "add", "other", "--address", want.URL).expect(t, 4, "`hotaru alerts allow HOST`")
	run("alerts", "channels", "add", "ops", "--address", want.URL, "--secret-stdin").expect(t, 2, "the secret is empty")
}

func TestChannelsAreListedTestedAndDeleted(t *testing.T) {
	serve(t, routes{
		"GET /alerts/channels":           page(api.Channel{Name: "ops", Type: api.ChannelSlack, Groups: []string{"billing"}}),
		"POST /alerts/channels/ops/test": inTurn(reply(api.Delivery{State: api.DeliverySent}), reply(api.Delivery{State: api.DeliveryFailed, LastError: "answered 404"})),
		"DELETE /alerts/channels/gone":   refuse(http.StatusNotFound, "there is none"),
	})
	run("alerts", "channels").expect(t, 0, "slack", "billing  (all)")
	run("alerts", "channels", "test", "ops").expect(t, 0, "Sent a test notice")
	run("alerts", "channels", "test", "ops").expect(t, 1, "answered 404")
	run("alerts", "channels", "delete", "gone").expect(t, 3, "`hotaru alerts channels`")
}

func TestHostsAreAllowedAndDisallowed(t *testing.T) {
	allowed := api.AllowedHost{Host: "chat.test:443"}
	serve(t, routes{
		"PUT /alerts/hosts/chat.test:443": reply(allowed), "GET /alerts/hosts": page(allowed),
		"DELETE /alerts/hosts/chat.test:443": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
	})
	run("alerts", "allow", allowed.Host).expect(t, 0, "Allowed chat.test:443")
	run("alerts", "hosts").expect(t, 0, allowed.Host)
	run("alerts", "disallow", allowed.Host).expect(t, 0, "off the allowed hosts")
	if o := run("alerts", "allow", "https://chat.test/T0KEN").expect(t, 2, "not a URL"); strings.Contains(o.stderr, "T0KEN") {
		t.Errorf("the token is shown: %s", o.stderr)
	}
}
