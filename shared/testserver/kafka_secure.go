package testserver

import (
	"crypto/rand"
	"fmt"
	"os"
	"testing"
)

// The SASL users of a SecureKafka.
const (
	// KafkaAdmin may do anything, and logs in with PLAIN or either SCRAM.
	KafkaAdmin = "admin"
	// KafkaGuest may do only what ACLs allow, and logs in with PLAIN.
	KafkaGuest = "guest"
)

// SecureKafka is a broker with ACLs and two more ports. Its plain port, in
// Brokers, may do anything.
type SecureKafka struct {
	*Kafka
	// SASLBrokers take TLS and then SASL. Every user has Password.
	SASLBrokers []string
	Password    string
	// MutualTLSBrokers demand a client certificate, whose owner may do anything.
	MutualTLSBrokers []string
}

// StartSecureKafka starts a broker for this test alone.
func StartSecureKafka(t testing.TB, certificates Certificates) *SecureKafka {
	t.Helper()
	java, jars := requireKafka(t)
	read := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	const module = "org.apache.kafka.common.security."
	password, sasl, mutual := rand.Text(), FreeAddr(t), FreeAddr(t)
	setup := kafkaSetup{
		listeners: map[string]string{"SASL_SSL": sasl, "SSL": mutual},
		files: map[string]string{
			"server.pem": read(certificates.ServerKey) + read(certificates.ServerCert), "ca.pem": read(certificates.CA),
		},
		settings: []string{
			"ssl.keystore.type=PEM", "ssl.keystore.location=server.pem", "ssl.truststore.type=PEM", "ssl.truststore.location=ca.pem",
			"listener.name.ssl.ssl.client.auth=required",
			"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
			fmt.Sprintf("listener.name.sasl_ssl.plain.sasl.jaas.config=%splain.PlainLoginModule required user_%s=%q user_%s=%[3]q;",
				module, KafkaAdmin, password, KafkaGuest),
			"listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=" + module + "scram.ScramLoginModule required;",
			"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=" + module + "scram.ScramLoginModule required;",
			"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users=User:ANONYMOUS;User:CN=hotaru-test-client;User:" + KafkaAdmin,
		},
	}
	for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
		setup.formatArgs = append(setup.formatArgs, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, KafkaAdmin, password))
	}
	broker := startPrivate(t, func() (*Kafka, error) { return newKafka(java, jars, setup) })
	return &SecureKafka{Kafka: broker, SASLBrokers: []string{sasl}, Password: password, MutualTLSBrokers: []string{mutual}}
}
