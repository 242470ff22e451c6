package alerts

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// defaultPorts has every scheme that a channel may use.
var defaultPorts = map[string]string{"http": "80", "https": "443", "smtp": "587", "smtps": "465", "smtp+plain": "25"}

// hostName is ASCII, since a client would map any other name to one that was not checked.
var hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)

// parseHost returns the one spelling of a host, or of a host and port.
func parseHost(text string) (string, error) {
	// The text is not repeated: it may be a whole URL, with its token.
	refusal := fault.New(fault.Invalid,
		"host-malformed", "a host is an ASCII name or an IP address, with or without :port; it has no scheme, path or wildcard")
	host, port, err := net.SplitHostPort(text)
	hasPort := err == nil
	if !hasPort {
		host = text
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			host = text[1 : len(text)-1]
		}
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		host = address.String()
	} else if !hostName.MatchString(host) {
		return "", refusal
	}
	host = strings.ToLower(host)
	if !hasPort {
		return host, nil
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", refusal
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

// Endpoint returns the host:port that a channel's URL leads to.
func Endpoint(address *url.URL) (string, error) {
	port := address.Port()
	if port == "" {
		port = defaultPorts[address.Scheme]
	}
	return parseHost(net.JoinHostPort(address.Hostname(), port))
}

// UnreadableURL returns the fault for a stored URL that cannot be parsed. It does not repeat the URL, which may be a secret.
func UnreadableURL() error {
	return fault.New(fault.Invalid, "channel-url-unreadable", "the channel's URL cannot be read")
}

// requireAllowedHost returns a Conflict unless the URL leads to an allowed host.
func (s Config) requireAllowedHost(rawURL string) error {
	address, err := url.Parse(rawURL)
	if err != nil {
		return UnreadableURL()
	}
	endpoint, err := Endpoint(address)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(endpoint)
	if !slices.Contains(s.Hosts, endpoint) && !slices.Contains(s.Hosts, host) {
		return fault.New(fault.Conflict, "host-not-allowed", "the host %s is not among the allowed hosts", endpoint)
	}
	return nil
}
