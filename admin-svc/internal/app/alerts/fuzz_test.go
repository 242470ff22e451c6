package alerts

import (
	"net/url"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
)

func FuzzHostAndChannelURL(f *testing.F) {
	for _, seed := range []string{"Chat.test", "chat.test:0443", "[::1]:80", "[::1]", "::ffff:127.0.0.1", "u:p@chat.test/path?q#f", "chat.test\\@other.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if host, err := parseHost(text); err == nil {
			if again, err := parseHost(host); again != host || strings.ContainsAny(host, "/@?#%* \x00") {
				t.Fatalf("spelt as %q, and that as %q, %v", host, again, err)
			}
		}
		channel := Channel{Channel: api.Channel{Name: "ops", Type: api.ChannelSlack, URL: "https://" + text}}
		if check(channel.Channel) != nil {
			return
		}
		address, _ := url.Parse(channel.URL)
		endpoint, _ := Endpoint(address)
		if (Config{}).requireAllowedHost(channel.URL) == nil || (Config{Hosts: []string{endpoint}}).requireAllowedHost(channel.URL) != nil {
			t.Fatalf("allowing %q is not what permits it", endpoint)
		}
		// The sender calls the URL as it is written out again.
		called, err := url.Parse(address.String())
		if err != nil || called.Host != address.Host {
			t.Fatalf("%q was checked, and %v is called: %v", address.Host, called, err)
		}
		if back := unmask(channel.masked(), channel); back.URL != channel.URL {
			t.Fatalf("masked and saved, it is %q", back.URL)
		}
	})
}
