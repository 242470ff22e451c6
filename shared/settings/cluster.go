package settings

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/rpc"
)

const minSecretLength = 16

// Cluster has the settings for calls between services that run in separate processes.
type Cluster struct {
	ClusterSecret string `env:"HOTARU_CLUSTER_SECRET" required:"" help:"What services prove themselves to each other with. The same on all, and at least 16 characters."`
	CallsCert     string `env:"HOTARU_CALLS_CERT" placeholder:"FILE" help:"A PEM certificate chain. With it, this service takes calls over TLS."`
	CallsKey      string `env:"HOTARU_CALLS_KEY" placeholder:"FILE" help:"The certificate's PEM private key."`
	CallsCA       string `name:"calls-ca" env:"HOTARU_CALLS_CA" placeholder:"FILE" help:"PEM authorities to trust when calling https:// addresses. Default: the system's."`

	Metrics `embed:""`
}

func (c Cluster) callsTLS() (*tls.Config, error) {
	if len(c.ClusterSecret) < minSecretLength || strings.ContainsFunc(c.ClusterSecret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("--cluster-secret must be at least %d printable ASCII characters, with no space or line break",
			minSecretLength)
	}
	cfg, err := loadTLS(c.CallsCert, c.CallsKey, c.CallsCA)
	if err != nil {
		return nil, fmt.Errorf("TLS between services: %w", err)
	}
	return cfg, nil
}

// ListenForCalls opens the address at which other services call this one.
func (c Cluster) ListenForCalls(address string) (net.Listener, error) {
	cfg, err := c.callsTLS()
	if err != nil {
		return nil, err
	}
	listener, err := Listen("calls-addr", address)
	if err != nil || c.CallsCert == "" {
		return listener, err
	}
	return tls.NewListener(listener, cfg), nil
}

// Client returns a client for the nodes of another service, which a flag gave.
func (c Cluster) Client(flag string, nodes []string) (*rpc.Client, error) {
	cfg, err := c.callsTLS()
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, errors.New("--" + flag + " names no node")
	}
	urls := make([]string, len(nodes))
	for i, node := range nodes {
		urls[i] = strings.TrimRight(strings.TrimSpace(node), "/")
		if httpAddress(urls[i]) == nil {
			return nil, fmt.Errorf("--%s: entry %d is not an address like http://host:port", flag, i+1)
		}
	}
	return rpc.NewClient(urls, c.ClusterSecret, &http.Transport{
		DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSClientConfig: cfg, TLSHandshakeTimeout: 5 * time.Second,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
	}), nil
}
