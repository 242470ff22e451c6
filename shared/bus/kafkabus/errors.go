package kafkabus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
)

// ErrUnreachable is wrapped by errors that may pass by themselves: no broker answers, or the cluster cannot serve just now.
var ErrUnreachable = errors.New("Kafka is unreachable") //nolint:staticcheck // Kafka is a name.

var errClosed = errors.New("the Kafka bus is closed")

// classify wraps ErrUnreachable around a client error that may pass by itself. To one that needs an operator, it
// adds what to check.
func classify(err error) error {
	var (
		code      kafka.Error
		operation *net.OpError
		network   net.Error
	)
	switch {
	case errors.Is(err, kafka.SASLAuthenticationFailed):
		return fmt.Errorf("the broker refused the SASL user or password: %w", err)
	case errors.Is(err, kafka.UnsupportedSASLMechanism), errors.Is(err, kafka.IllegalSASLState):
		return fmt.Errorf("the broker does not offer this SASL mechanism on this port: %w", err)
	case errors.Is(err, kafka.TopicAuthorizationFailed):
		return fmt.Errorf("the broker's ACLs deny it to this user: %w", err)
	case errors.As(err, &code):
		if !code.Temporary() && code != kafka.BrokerNotAvailable {
			return err
		}
	case errors.As(err, &operation) && operation.Op == "remote error":
		return fmt.Errorf("the broker refused the TLS handshake; it may want a client certificate: %w", err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		// A proxy in front of a stopped broker does the same, so this is not fatal.
		return fmt.Errorf("%w: it hung up, as it also does if the TLS or SASL settings do not suit its port: %w", ErrUnreachable, err)
	case errors.As(err, &network), errors.Is(err, context.DeadlineExceeded):
	case errors.Is(err, protocol.ErrNoTopic), errors.Is(err, protocol.ErrNoPartition), errors.Is(err, protocol.ErrNoLeader):
	default:
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}
