package settings

import (
	"net"
	"net/url"
	"strings"
	"testing"
)

func TestAnAddressWithNoPortIsNotOpened(t *testing.T) {
	for _, address := range []string{"", "9710", "localhost"} {
		if _, err := Listen("api-addr", address); err == nil || !strings.HasPrefix(err.Error(), "--api-addr") || !strings.Contains(err.Error(), "HOST:PORT") {
			t.Errorf("%q gives %v", address, err)
		}
	}
}

// Nothing here connects.
func FuzzAnAddressIsRefusedByItsFlagOrIsUsable(f *testing.F) {
	for _, seed := range []string{
		"http://127.0.0.1:9712/", " https://[::1]/a", "http://me:hunter2@localhost", "http://localhost?a", "http://localhost#", "http://:1",
		"localhost:9092", "[::1]:0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		refused := func(err error, flag string) bool {
			if err != nil && !strings.HasPrefix(err.Error(), flag) {
				t.Errorf("the refusal of %q is %v", text, err)
			}
			return err != nil
		}
		usable := func(address string) {
			u, err := url.Parse(address + "/path")
			if err != nil || u.Hostname() == "" || u.User != nil || !strings.HasSuffix(u.Path, "/path") || u.Scheme != "http" && u.Scheme != "https" {
				t.Errorf("%q is taken as %q: %v", text, address, err)
			}
		}
		_, err := Cluster{ClusterSecret: "the-cluster-secret"}.Client("scheduler-urls", []string{text})
		if !refused(err, "--scheduler-urls") {
			usable(strings.TrimSpace(text))
		} else if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the refusal repeats a password: %v", err)
		}
		if endpoint, _, err := (Tracing{OTLPEndpoint: text}).Traces(); !refused(err, "--otlp-endpoint") && text != "" {
			usable(endpoint)
		}
		if cfg, err := (Kafka{KafkaBrokers: []string{text}}).config(); !refused(err, "--kafka-brokers") {
			if _, port, err := net.SplitHostPort(cfg.Brokers[0]); err != nil || strings.Trim(port, "0123456789") != "" || strings.Trim(port, "0") == "" {
				t.Errorf("%q is taken as the broker %q: %v", text, cfg.Brokers[0], err)
			}
		}
	})
}
