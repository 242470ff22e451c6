package settings

import (
	"crypto/tls"
	"errors"
	"fmt"
)

// Gateway has the settings of the gateway.
type Gateway struct {
	GatewayAddr     string `env:"HOTARU_GATEWAY_ADDR" default:"127.0.0.1:9700" help:"Where executors connect."`
	GatewayCert     string `env:"HOTARU_GATEWAY_CERT" placeholder:"FILE" help:"A PEM certificate chain. With it, executors must use TLS."`
	GatewayKey      string `env:"HOTARU_GATEWAY_KEY" placeholder:"FILE" help:"The certificate's PEM private key."`
	GatewayClientCA string `name:"gateway-client-ca" env:"HOTARU_GATEWAY_CLIENT_CA" placeholder:"FILE" help:"PEM authorities. With them, executors must show a certificate too."`
}

// TLS returns nil for plain TCP.
func (g Gateway) TLS() (*tls.Config, error) {
	cfg, err := loadTLS(g.GatewayCert, g.GatewayKey, g.GatewayClientCA)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the gateway's TLS: %w", err)
	case cfg == nil:
		return nil, nil
	case len(cfg.Certificates) == 0:
		return nil, errors.New("--gateway-client-ca needs --gateway-cert and --gateway-key")
	case cfg.RootCAs != nil:
		cfg.ClientCAs, cfg.ClientAuth = cfg.RootCAs, tls.RequireAndVerifyClientCert
	}
	return cfg, nil
}
