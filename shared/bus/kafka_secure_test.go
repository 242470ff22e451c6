package bus_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/settings"
	"github.com/hotaru/hotaru/shared/testserver"
)

// These go through the settings, as a service does.
func TestASecureBroker(t *testing.T) {
	t.Parallel()
	certificates := testserver.NewCertificates(t)
	broker := testserver.StartSecureKafka(t, certificates)
	open := func(t *testing.T, k settings.Kafka) (*kafkabus.Bus, error) {
		b, err := k.Bus(t.Context(), testLog(t), kafkabus.Commands, kafkabus.Reports, kafkabus.Rosters)
		if err == nil {
			t.Cleanup(b.Close)
		}
		return b, err
	}
	serves := func(t *testing.T, k settings.Kafka) {
		b, err := open(t, k)
		must(t, err)
		newLink(t, b, b).carries(t, 1)
		must(t, b.Ready(t.Context()))
	}
	login := func(mechanism, user, password string) settings.Kafka {
		return settings.Kafka{
			KafkaBrokers: broker.SASLBrokers, KafkaNamespace: rand.Text(), KafkaCA: certificates.CA,
			KafkaSASL: mechanism, KafkaUser: user, KafkaPassword: password,
		}
	}

	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism+" serves", func(t *testing.T) { serves(t, login(mechanism, testserver.KafkaAdmin, broker.Password)) })
		t.Run(mechanism+" names a wrong password", func(t *testing.T) {
			_, err := open(t, login(mechanism, testserver.KafkaAdmin, "wrong"))
			needsOperator(t, err, "refused the SASL user or password")
		})
	}
	t.Run("a client certificate serves", func(t *testing.T) {
		serves(t, settings.Kafka{KafkaBrokers: broker.MutualTLSBrokers, KafkaCA: certificates.CA, KafkaCert: certificates.ClientCert, KafkaKey: certificates.ClientKey})
	})
	t.Run("an unknown authority is named", func(t *testing.T) {
		k := login("plain", testserver.KafkaAdmin, broker.Password)
		k.KafkaCA = testserver.NewCertificates(t).CA
		_, err := open(t, k)
		needsOperator(t, err, "unknown authority")
	})
	t.Run("settings that do not suit the port are named", func(t *testing.T) {
		for name, c := range map[string]struct {
			kafka settings.Kafka
			want  string
		}{
			"no certificate": {settings.Kafka{KafkaBrokers: broker.MutualTLSBrokers, KafkaCA: certificates.CA}, "TLS"},
			"no TLS":         {settings.Kafka{KafkaBrokers: broker.SASLBrokers}, "TLS"},
			"no SASL":        {settings.Kafka{KafkaBrokers: broker.SASLBrokers, KafkaCA: certificates.CA}, "SASL"},
			"needless TLS":   {settings.Kafka{KafkaBrokers: broker.Brokers(), KafkaCA: certificates.CA}, "TLS"},
			"needless SASL":  {settings.Kafka{KafkaBrokers: broker.Brokers(), KafkaSASL: "plain", KafkaUser: "u", KafkaPassword: "p"}, "SASL"},
		} {
			// A broker that just hangs up looks like an outage, and only readiness tells.
			b, err := open(t, c.kafka)
			if err == nil {
				err = b.Ready(t.Context())
			}
			t.Log(name, ": ", err)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	})
	t.Run("a user needs only the documented ACLs", func(t *testing.T) {
		k := login("plain", testserver.KafkaGuest, broker.Password)
		allow := func(operations ...kafka.ACLOperationType) {
			for _, operation := range operations {
				response, err := operator(t, broker.Brokers()).CreateACLs(t.Context(), &kafka.CreateACLsRequest{ACLs: []kafka.ACLEntry{{
					ResourceType: kafka.ResourceTypeTopic, ResourceName: k.KafkaNamespace + ".", ResourcePatternType: kafka.PatternTypePrefixed,
					Principal: "User:" + testserver.KafkaGuest, Host: "*", Operation: operation, PermissionType: kafka.ACLPermissionTypeAllow,
				}}})
				must(t, err)
				must(t, response.Errors[0])
			}
		}
		_, err := open(t, k)
		needsOperator(t, err, k.KafkaNamespace+".commands", "ACLs deny")

		allow(kafka.ACLOperationTypeRead, kafka.ACLOperationTypeWrite)
		testserver.Eventually(t, patience, func() error {
			if _, err := open(t, k); err == nil || !strings.Contains(err.Error(), "may not create it; allow that, or create it with 8 partitions") {
				return fmt.Errorf("got %v", err) //nolint:errorlint // It may be nil.
			}
			return nil
		})

		allow(kafka.ACLOperationTypeCreate)
		testserver.Eventually(t, patience, func() error {
			_, err := open(t, k)
			return err
		})
		serves(t, k)
	})
}
