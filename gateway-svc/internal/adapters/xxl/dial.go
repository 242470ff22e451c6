package xxl

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	dialTimeout    = 3 * time.Second
	resolveTimeout = 2 * time.Second
)

// newDialer returns a dialer that reaches only the networks.
func newDialer(networks []netip.Prefix) *net.Dialer {
	return &net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		// A name may have come to mean another address since it was registered.
		dialled, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return checkAddress(dialled.Addr(), networks)
	}}
}

// probePort finds out whether a URL's port is open, and sends nothing to it.
func probePort(ctx context.Context, address string, networks []netip.Prefix) error {
	target, _ := url.Parse(address) // It was parsed when it was registered.
	conn, err := newDialer(networks).DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme)))
	if err != nil {
		return err
	}
	return conn.Close()
}

// newClient returns a client that reaches only the networks, and only directly.
func newClient(networks []netip.Prefix) *http.Client {
	return &http.Client{
		// Each call has a new connection. On a used one, a failure would not tell whether the request had arrived.
		Transport: &http.Transport{
			DialContext: newDialer(networks).DialContext, DisableKeepAlives: true, DisableCompression: true,
			TLSHandshakeTimeout: dialTimeout, MaxResponseHeaderBytes: 16 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func checkAddress(address netip.Addr, networks []netip.Prefix) error {
	address = address.Unmap()
	// The unspecified address leads to this host, whichever network has it.
	if address.IsUnspecified() || !slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) }) {
		return fault.New(fault.Invalid, "xxl-address-outside-networks",
			"its address %s is outside the networks of HOTARU_XXL_NETWORKS", address)
	}
	return nil
}

// checkHost refuses at registration a host that could never be dialled.
func checkHost(ctx context.Context, host string, networks []netip.Prefix) error {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return fault.New(fault.Invalid, "xxl-host-unresolved", "its host %.256q cannot be resolved", host)
	}
	for _, address := range addresses {
		err = checkAddress(address, networks)
		if err == nil {
			break
		}
	}
	return err
}
