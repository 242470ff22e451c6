package settings

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Address says for the log where a listener is, which may be nil.
func Address(listener net.Listener) string {
	if listener == nil {
		return "off"
	}
	return listener.Addr().String()
}

// Listen opens the address that a flag gave.
func Listen(flag, address string) (net.Listener, error) {
	// An empty address would open some port on every interface.
	if !strings.Contains(address, ":") {
		return nil, fmt.Errorf("--%s: %q is not HOST:PORT", flag, address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return listener, nil
}

// httpAddress returns nil unless text is a URL that a path can be added to, with
// no credentials. Its refusal must not repeat the text, which may hold some.
func httpAddress(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" ||
		address.User != nil || strings.ContainsAny(text, "?#") {
		return nil
	}
	return address
}
