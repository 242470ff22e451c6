package testserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
)

// kafkaVersion must agree with .ci/servers.sh. HOTARU_TEST_KAFKA_VERSION overrides both.
const kafkaVersion = "4.1.1"

// sharedKafkaEnv is the environment variable with the address of StartKafkaForProcesses's broker.
const sharedKafkaEnv = "HOTARU_TEST_KAFKA_BROKER"

var (
	javaInstallation = installation{
		name: "openjdk", program: "java", patterns: []string{"/opt/homebrew/opt/openjdk*/bin", "/usr/local/opt/openjdk*/bin"},
	}
	kcatInstallation = installation{name: "kcat", program: "kcat"}

	sharedKafka shared[*Kafka]
)

// Kafka is one broker that is also a KRaft controller. Stop and Start must not
// be called from several goroutines at once.
type Kafka struct {
	*sandbox
	java, jars string
	addr       string
}

// kafkaSetup is what a broker has beyond the usual.
type kafkaSetup struct {
	// listeners maps the name of a security protocol to an address.
	listeners  map[string]string
	settings   []string
	files      map[string]string
	formatArgs []string
	// prepare, if set, runs once the files are written.
	prepare func(*sandbox) error
	// quorum is zero for a lone broker. Otherwise node is this one's index in it.
	quorum kafkaQuorum
	node   int
}

// kafkaQuorum is what the nodes of a cluster share.
type kafkaQuorum struct {
	clusterID   string
	controllers []string
}

// newClusterID returns 16 bytes in base64.
func newClusterID() string { return rand.Text()[:21] + "A" }

// KafkaBrokers returns the address of a broker that the whole test binary shares, and
// other binaries too after StartKafkaForProcesses. Tests keep apart by namespace. It needs Main.
func KafkaBrokers(t testing.TB) []string {
	t.Helper()
	return SharedKafka(t).Brokers()
}

// SharedKafka returns the broker behind KafkaBrokers, which no test may stop.
func SharedKafka(t testing.TB) *Kafka {
	t.Helper()
	java, jars := requireKafka(t)
	if addr := os.Getenv(sharedKafkaEnv); addr != "" {
		return &Kafka{addr: addr}
	}
	return sharedKafka.get(t, func() (*Kafka, error) { return newKafka(java, jars, kafkaSetup{}) })
}

// StartKafkaForProcesses starts a broker for other processes to share, which saves each of them a JVM's start.
// They need env. If Kafka is not installed env is empty, and their tests say so.
func StartKafkaForProcesses() (env []string, stop func() error, err error) {
	programs, hasJava := javaInstallation.find()
	jars, hasJars := kafkaJars()
	if !hasJava || !hasJars {
		return nil, func() error { return nil }, nil
	}
	k, err := newKafka(filepath.Join(programs, "java"), jars, kafkaSetup{})
	if err != nil {
		return nil, nil, err
	}
	return []string{sharedKafkaEnv + "=" + k.addr}, k.destroy, nil
}

// StartKafka starts a broker for this test alone, which may therefore stop it.
// Each setting is "name=value".
func StartKafka(t testing.TB, settings ...string) *Kafka {
	t.Helper()
	java, jars := requireKafka(t)
	return startPrivate(t, func() (*Kafka, error) { return newKafka(java, jars, kafkaSetup{settings: settings}) })
}

// Kcat returns the path of kcat, a Kafka client that shares no code with ours.
func Kcat(t testing.TB) string {
	t.Helper()
	return filepath.Join(kcatInstallation.require(t), "kcat")
}

// Brokers returns the broker's address, which takes neither TLS nor SASL.
func (k *Kafka) Brokers() []string { return []string{k.addr} }

// Stop ends the broker as a crash would.
func (k *Kafka) Stop(t testing.TB) {
	t.Helper()
	if err := k.stop(); err != nil {
		t.Fatal(err)
	}
}

// Start brings a stopped broker back, with the same address and data, and returns
// once every partition has its leader.
func (k *Kafka) Start(t testing.TB) {
	t.Helper()
	if err := k.serve(); err != nil {
		t.Fatal(err)
	}
}

// DeleteTopic returns once the broker has dropped the topic. A client that
// is running may have created it again by then.
func (k *Kafka) DeleteTopic(t testing.TB, name string) {
	t.Helper()
	client, done := k.client()
	defer done()
	response, err := client.DeleteTopics(t.Context(), &kafka.DeleteTopicsRequest{Topics: []string{name}})
	if err == nil {
		err = response.Errors[name]
	}
	if err != nil {
		t.Fatalf("delete topic %s: %v", name, err)
	}
	k.catchUp(t)
}

// catchUp waits until the broker has applied what the controller has decided so
// far. It applies that in order, so it is enough that it serves a newer topic.
func (k *Kafka) catchUp(t testing.TB) {
	t.Helper()
	marker := "marker-" + rand.Text()
	Eventually(t, stopTimeout, func() error {
		client, done := k.client()
		defer done()
		_, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
			Topics: []kafka.TopicConfig{{Topic: marker, NumPartitions: 1, ReplicationFactor: 1}},
		})
		if err != nil {
			return err
		}
		response, err := client.Fetch(t.Context(), &kafka.FetchRequest{Topic: marker, MaxBytes: 1, MaxWait: time.Millisecond})
		if err != nil {
			return err
		}
		return response.Error
	})
}

func requireKafka(t testing.TB) (java, jars string) {
	t.Helper()
	java = filepath.Join(javaInstallation.require(t), "java")
	jars, found := kafkaJars()
	if !found {
		skipOrFail(t, "needs Kafka's jars in %s; `make test` installs them", jars)
	}
	return java, jars
}

func kafkaJars() (folder string, found bool) {
	folder = filepath.Join(serverCache(), "kafka", cmp.Or(os.Getenv("HOTARU_TEST_KAFKA_VERSION"), kafkaVersion))
	_, err := os.Stat(folder)
	return folder, err == nil
}

func newKafka(java, jars string, setup kafkaSetup) (*Kafka, error) {
	addr, err := ports.take()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox("kafka", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	k := &Kafka{sandbox: box, java: java, jars: jars, addr: addr}
	err = k.initialize(setup)
	if err == nil {
		err = k.serve()
	}
	if err != nil {
		return nil, errors.Join(err, k.destroy())
	}
	return k, nil
}

func (k *Kafka) initialize(setup kafkaSetup) error {
	quorum := setup.quorum
	if quorum.controllers == nil {
		controller, err := ports.take()
		if err != nil {
			return err
		}
		quorum = kafkaQuorum{clusterID: newClusterID(), controllers: []string{controller}}
	}
	var voters []string
	for i, controller := range quorum.controllers {
		voters = append(voters, fmt.Sprint(i+1, "@", controller))
	}
	listeners := "PLAINTEXT://" + k.addr
	for protocol, addr := range setup.listeners {
		listeners += "," + protocol + "://" + addr
	}
	settings := slices.Concat([]string{
		"process.roles=broker,controller", fmt.Sprint("node.id=", setup.node+1), "log.dirs=data",
		"listeners=" + listeners + ",CONTROLLER://" + quorum.controllers[setup.node], "advertised.listeners=" + listeners,
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
		"controller.listener.names=CONTROLLER", "controller.quorum.voters=" + strings.Join(voters, ","),
		"auto.create.topics.enable=false",
		"offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1", "group.initial.rebalance.delay.ms=0",
		// After a crash the broker waits for its former session to run out.
		"broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=250",
		// Sized for a small heap and few processors.
		"log.cleaner.dedupe.buffer.size=2097152", "log.index.size.max.bytes=1048576",
		"num.network.threads=2", "num.io.threads=4", "background.threads=2",
	}, setup.settings)
	if err := k.writeFile("server.properties", strings.Join(settings, "\n")+"\n"); err != nil {
		return err
	}
	for name, content := range setup.files {
		if err := k.writeFile(name, content); err != nil {
			return err
		}
	}
	if setup.prepare != nil {
		if err := setup.prepare(k.sandbox); err != nil {
			return err
		}
	}
	format := []string{"kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", quorum.clusterID}
	return k.run(k.java, k.javaArgs(append(format, setup.formatArgs...)...)...)
}

func (k *Kafka) serve() error {
	return k.start(k.ping, k.java, k.javaArgs("kafka.Kafka", "server.properties")...)
}

// javaArgs favours a quick start over peak speed.
func (k *Kafka) javaArgs(args ...string) []string {
	return append([]string{
		"-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=" + k.dir, "-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(k.jars, "*") + string(filepath.ListSeparator) + k.dir,
	}, args...)
}

func (k *Kafka) ping(ctx context.Context) error {
	// The port is open well before the broker answers on it.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	client, done := k.client()
	defer done()
	cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{})
	if err != nil {
		return err
	}
	if len(cluster.Brokers) == 0 {
		return errors.New("the broker has not joined")
	}
	for _, topic := range cluster.Topics {
		for _, partition := range topic.Partitions {
			if partition.Error != nil {
				return fmt.Errorf("topic %s: %w", topic.Name, partition.Error)
			}
		}
	}
	return nil
}

// client returns a new one each time, since a client caches what it has seen.
func (k *Kafka) client() (_ *kafka.Client, done func()) {
	transport := &kafka.Transport{}
	return &kafka.Client{Addr: kafka.TCP(k.addr), Timeout: stopTimeout, Transport: transport}, transport.CloseIdleConnections
}
