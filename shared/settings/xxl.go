package settings

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// XXL has the gateway's settings for XXL-JOB's executors.
type XXL struct {
	XXLAddr     string   `name:"xxl-addr" env:"HOTARU_XXL_ADDR" default:"off" help:"Where XXL-JOB's executors register and call back, or off."`
	XXLNetworks []string `name:"xxl-networks" env:"HOTARU_XXL_NETWORKS" default:"127.0.0.0/8,::1/128" help:"The only networks in which XXL-JOB's executors are called."`
}

// ListenForXXL opens the address, and returns the allowed networks. The listener is nil if the address is off.
func (x XXL) ListenForXXL() (net.Listener, []netip.Prefix, error) {
	if x.XXLAddr == "off" || x.XXLAddr == "" {
		return nil, nil, nil
	}
	networks := make([]netip.Prefix, len(x.XXLNetworks))
	for i, text := range x.XXLNetworks {
		var err error
		networks[i], err = netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return nil, nil, fmt.Errorf("--xxl-networks: %q is not a network such as 10.2.0.0/16", text)
		}
	}
	listener, err := Listen("xxl-addr", x.XXLAddr)
	return listener, networks, err
}
