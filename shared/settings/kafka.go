package settings

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/hotaru/hotaru/shared/bus/kafkabus"
)

// Kafka is how to reach the brokers.
type Kafka struct {
	KafkaBrokers           []string `env:"HOTARU_KAFKA_BROKERS" placeholder:"HOST:PORT" help:"Kafka brokers, separated by commas."`
	KafkaNamespace         string   `env:"HOTARU_KAFKA_NAMESPACE" default:"hotaru" help:"What the topics' names start with. Each installation needs its own."`
	KafkaReplicationFactor int      `env:"HOTARU_KAFKA_REPLICATION_FACTOR" placeholder:"N" help:"For the topics that are created. Default: 3, or one for each broker if there are fewer."`
	KafkaTLS               bool     `name:"kafka-tls" env:"HOTARU_KAFKA_TLS" help:"Use TLS to the brokers. Any of the three files implies it."`
	KafkaCA                string   `name:"kafka-ca" env:"HOTARU_KAFKA_CA" placeholder:"FILE" help:"PEM authorities of the brokers' certificates. Default: the system's."`
	KafkaCert              string   `env:"HOTARU_KAFKA_CERT" placeholder:"FILE" help:"A PEM certificate chain to show the brokers."`
	KafkaKey               string   `env:"HOTARU_KAFKA_KEY" placeholder:"FILE" help:"The certificate's PEM private key."`
	KafkaSASL              string   `name:"kafka-sasl" env:"HOTARU_KAFKA_SASL" placeholder:"MECHANISM" help:"plain, scram-sha-256 or scram-sha-512."`
	KafkaUser              string   `env:"HOTARU_KAFKA_USER" help:"The SASL user."`
	KafkaPassword          string   `env:"HOTARU_KAFKA_PASSWORD" help:"The SASL password."`
}

var kafkaNamespace = regexp.MustCompile(`^[A-Za-z0-9._-]{0,200}$`)

// Bus returns a bus with the topics prepared. If no broker answers, it logs that
// and returns the bus all the same, so that services may start in any order.
func (k Kafka) Bus(ctx context.Context, log *slog.Logger, topics ...kafkabus.Topic) (*kafkabus.Bus, error) {
	cfg, err := k.config()
	if err != nil {
		return nil, err
	}
	cfg.Log = log
	if k.KafkaSASL != "" && cfg.SASL.Name() == "PLAIN" && cfg.TLS == nil {
		log.Warn("SASL plain without TLS sends the Kafka password in the clear; set --kafka-tls")
	}
	bus := kafkabus.New(cfg)
	switch err := bus.Prepare(ctx, topics...); {
	case errors.Is(err, kafkabus.ErrUnreachable):
		log.Warn("cannot reach Kafka yet; going on without it", "brokers", strings.Join(cfg.Brokers, ","), "error", err)
	case err != nil:
		bus.Close()
		return nil, fmt.Errorf("prepare Kafka: %w", err)
	}
	return bus, nil
}

func (k Kafka) config() (cfg kafkabus.Config, err error) {
	cfg = kafkabus.Config{Namespace: k.KafkaNamespace, ReplicationFactor: k.KafkaReplicationFactor}
	for _, broker := range k.KafkaBrokers {
		broker = strings.TrimSpace(broker)
		if !isBrokerAddr(broker) {
			return cfg, fmt.Errorf("--kafka-brokers: %q is not HOST:PORT", broker)
		}
		cfg.Brokers = append(cfg.Brokers, broker)
	}
	switch {
	case len(cfg.Brokers) == 0:
		return cfg, errors.New("--kafka-brokers (HOTARU_KAFKA_BROKERS) is required")
	case !kafkaNamespace.MatchString(cfg.Namespace):
		return cfg, fmt.Errorf("--kafka-namespace: %q must be at most 200 letters, digits, dots, hyphens and underscores", cfg.Namespace)
	case cfg.ReplicationFactor < 0 || cfg.ReplicationFactor > math.MaxInt16:
		return cfg, fmt.Errorf("--kafka-replication-factor: %d is not a number of brokers", cfg.ReplicationFactor)
	}
	cfg.TLS, err = loadTLS(k.KafkaCert, k.KafkaKey, k.KafkaCA)
	if err != nil {
		return cfg, fmt.Errorf("TLS for Kafka: %w", err)
	}
	if cfg.TLS == nil && k.KafkaTLS {
		cfg.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	cfg.SASL, err = k.mechanism()
	return cfg, err
}

// isBrokerAddr is strict about the port, since the client would report a mistyped
// one as an outage, which is waited out.
func isBrokerAddr(addr string) bool {
	_, port, err := net.SplitHostPort(addr)
	if err != nil || strings.Contains(addr, "/") {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

// mechanism returns nil for no SASL.
func (k Kafka) mechanism() (sasl.Mechanism, error) {
	if k.KafkaSASL+k.KafkaUser+k.KafkaPassword == "" {
		return nil, nil
	}
	if k.KafkaSASL == "" || k.KafkaUser == "" || k.KafkaPassword == "" {
		return nil, errors.New("--kafka-sasl, --kafka-user and --kafka-password must be given together")
	}
	var algorithm scram.Algorithm
	switch strings.ToLower(k.KafkaSASL) {
	case "plain":
		return plain.Mechanism{Username: k.KafkaUser, Password: k.KafkaPassword}, nil
	case "scram-sha-256":
		algorithm = scram.SHA256
	case "scram-sha-512":
		algorithm = scram.SHA512
	default:
		return nil, fmt.Errorf("--kafka-sasl: %q is not plain, scram-sha-256 or scram-sha-512", k.KafkaSASL)
	}
	mechanism, err := scram.Mechanism(algorithm, k.KafkaUser, k.KafkaPassword)
	if err != nil {
		// The library's error quotes the password.
		return nil, errors.New("--kafka-user or --kafka-password has a character that SCRAM does not allow")
	}
	return mechanism, nil
}
