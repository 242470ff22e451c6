// Package remote connects a command to Hotaru's API. Each call is bounded in time and size, carries the
// user's token, and fails with an exit.Error if no answer comes.
package remote

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/credentials"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
)

// DefaultURL is the address of a server on this host.
const DefaultURL = "http://127.0.0.1:9710"

// Server is the Hotaru that a command talks to.
type Server struct {
	*client.Client
	TimeZones Zones
	// LoggedIn is set if there is a token, valid or not.
	LoggedIn bool
}

// Connect returns the server at address, with the token of HOTARU_TOKEN or else of the saved login. It makes no call.
func Connect(ctx context.Context, address string, timeout time.Duration) (*Server, error) {
	c, err := Anonymous(address, timeout)
	if err != nil {
		return nil, err
	}
	login := &authTransport{anonymous: *c, token: credentials.FromEnvironment()}
	if login.token == "" {
		login.token, err = credentials.Load(c.URL)
		if err != nil {
			return nil, err
		}
	}
	if strings.ContainsFunc(login.token, unicode.IsControl) {
		return nil, exit.Invalidf("the token holds a control character; correct HOTARU_TOKEN, or run `hotaru login`")
	}
	c.Transport = login
	return &Server{Client: c, TimeZones: newZones(ctx, c), LoggedIn: login.token != ""}, nil
}

// Anonymous returns a client that has no token. timeout bounds each call.
func Anonymous(rawURL string, timeout time.Duration) (*client.Client, error) {
	address, err := url.Parse(cmp.Or(rawURL, DefaultURL))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") ||
		address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		// The value is not repeated, as it may hold a password.
		return nil, exit.Invalidf("--url or HOTARU_URL must be an address like %s", DefaultURL)
	}
	if timeout <= 0 {
		return nil, exit.Invalidf("--request-timeout must be longer than 0s")
	}
	// One spelling per server, since tokens are saved by address.
	address.Host = strings.ToLower(address.Host)
	base := strings.TrimRight(address.String(), "/")

	return &client.Client{URL: base, Transport: boundedTransport{base: base, timeout: timeout}}, nil
}
