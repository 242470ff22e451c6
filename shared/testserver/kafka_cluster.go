//go:build unix

package testserver

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

// KafkaCluster is brokers that are also the voters of their KRaft quorum.
type KafkaCluster []*Kafka

// StartKafkaCluster starts that many brokers for this test alone. Each setting is "name=value".
func StartKafkaCluster(t testing.TB, count int, settings ...string) KafkaCluster {
	t.Helper()
	java, jars := requireKafka(t)
	quorum := kafkaQuorum{clusterID: newClusterID()}
	for range count {
		controller, err := ports.take()
		if err != nil {
			t.Fatal(err)
		}
		quorum.controllers = append(quorum.controllers, controller)
	}
	cluster := make(KafkaCluster, count)
	// None is ready before most have started.
	var starts errgroup.Group
	for i := range cluster {
		starts.Go(func() (err error) {
			cluster[i], err = newKafka(java, jars, kafkaSetup{settings: settings, quorum: quorum, node: i})
			return err
		})
	}
	err := starts.Wait()
	t.Cleanup(func() {
		for _, k := range cluster {
			if k != nil {
				if err := k.destroy(); err != nil {
					t.Error(err)
				}
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// Brokers returns the address of each.
func (c KafkaCluster) Brokers() (addresses []string) {
	for _, k := range c {
		addresses = append(addresses, k.addr)
	}
	return addresses
}

// Freeze stops the broker with its connections open, as a hung host would. It wakes at thaw.
func (k *Kafka) Freeze(t testing.TB) (thaw func()) {
	t.Helper()
	process := k.running.cmd.Process
	if err := process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	return func() { _ = process.Signal(syscall.SIGCONT) } // It may have been killed since.
}

const refusingPolicy = `
import org.apache.kafka.common.errors.PolicyViolationException;

public class Refusing implements org.apache.kafka.server.policy.CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        if (request.configs().containsKey("%[1]s")) {
            throw new PolicyViolationException("%[1]s may not be set");
        }
    }
    public void configure(java.util.Map<String, ?> settings) {}
    public void close() {}
}
`

// StartKafkaThatRefuses starts a broker whose policy refuses a new topic that has a setting, as hosted ones do.
func StartKafkaThatRefuses(t testing.TB, setting string) *Kafka {
	t.Helper()
	java, jars := requireKafka(t)
	setup := kafkaSetup{
		settings: []string{"create.topic.policy.class.name=Refusing"},
		files:    map[string]string{"Refusing.java": fmt.Sprintf(refusingPolicy, setting)},
		prepare: func(box *sandbox) error {
			return box.run(filepath.Join(filepath.Dir(java), "javac"), "-proc:none", "-cp", filepath.Join(jars, "*"), "Refusing.java")
		},
	}
	return startPrivate(t, func() (*Kafka, error) { return newKafka(java, jars, setup) })
}
