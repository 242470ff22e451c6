package cli

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/hotaru/hotaru/contracts/client"
)

const defaultURL = "http://127.0.0.1:9710"

// server is the Hotaru that a command talks to.
type server struct {
	*client.Client
	zones serverZones
	// loggedIn is set if there is a token, valid or not.
	loggedIn bool
}

func tokenFromEnvironment() string { return strings.TrimSpace(os.Getenv("HOTARU_TOKEN")) }

func connect(ctx context.Context, o options) (*server, error) {
	c, err := anonymousClient(o)
	if err != nil {
		return nil, err
	}
	login := &session{anonymous: *c, token: tokenFromEnvironment()}
	if login.token == "" {
		login.token, err = savedToken(c.URL)
		if err != nil {
			return nil, err
		}
	}
	if strings.ContainsFunc(login.token, unicode.IsControl) {
		return nil, invalid("the token holds a control character; correct HOTARU_TOKEN, or run `hotaru login`")
	}
	c.Transport = login
	return &server{Client: c, zones: newServerZones(ctx, c), loggedIn: login.token != ""}, nil
}

func anonymousClient(o options) (*client.Client, error) {
	address, err := url.Parse(cmp.Or(o.URL, defaultURL))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") ||
		address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		// The value is not repeated, as it may hold a password.
		return nil, invalid("--url or HOTARU_URL must be an address like %s", defaultURL)
	}
	if o.RequestTimeout <= 0 {
		return nil, invalid("--request-timeout must be longer than 0s")
	}
	// One spelling per server, since tokens are saved by address.
	address.Host = strings.ToLower(address.Host)
	base := strings.TrimRight(address.String(), "/")

	return &client.Client{URL: base, Transport: transport{base: base, timeout: o.RequestTimeout}}, nil
}
