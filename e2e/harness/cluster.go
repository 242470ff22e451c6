package harness

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/testserver"
)

// Backing is the servers under a cluster.
type Backing struct {
	DatabaseURL, RedisURL string
	Brokers               []string
	// Scheme is that of the calls between services. The default is http.
	Scheme string
	Env    []string
}

// SharedBacking is for a test that harms no server. It needs testserver.Main.
func SharedBacking(t testing.TB, env ...string) Backing {
	t.Helper()
	return Backing{DatabaseURL: testserver.PostgresURL(t), RedisURL: testserver.RedisURL(t), Brokers: testserver.KafkaBrokers(t), Env: env}
}

// Cluster is the three services as separate programs.
type Cluster struct {
	*Hotaru
	Schedulers, GatewayNodes, Admins []*Node
	// Namespace is the prefix of its topics.
	Namespace string
}

// Node is one service's process.
type Node struct {
	*Process
	// URL is an admin's API, and Console the base URL of its web console.
	URL, Console string
	probes       string
}

// StartCluster starts that many of each service, and returns once the shards are shared out.
func StartCluster(t testing.TB, backing Backing, each int) *Cluster {
	t.Helper()
	c := &Cluster{Hotaru: newHotaru(t), Namespace: "test" + strings.ToLower(rand.Text()[:8])}
	scheme := cmp.Or(backing.Scheme, "http") + "://"
	var schedulerCalls, adminCalls []string
	for range each {
		schedulerCalls, adminCalls = append(schedulerCalls, testserver.FreeAddr(t)), append(adminCalls, testserver.FreeAddr(t))
		c.Gateways = append(c.Gateways, testserver.FreeAddr(t))
	}
	env := slices.Concat(c.secrets(), []string{
		"HOTARU_DATABASE_URL=" + backing.DatabaseURL, "HOTARU_REDIS_URL=" + backing.RedisURL,
		"HOTARU_KAFKA_BROKERS=" + strings.Join(backing.Brokers, ","), "HOTARU_KAFKA_NAMESPACE=" + c.Namespace,
		"HOTARU_CLUSTER_SECRET=" + rand.Text(),
		"HOTARU_SCHEDULER_URLS=" + scheme + strings.Join(schedulerCalls, ","+scheme), "HOTARU_ADMIN_URLS=" + scheme + strings.Join(adminCalls, ","+scheme),
	}, backing.Env)
	scheduler, gateway, admin := Program(t, SchedulerProgram), Program(t, GatewayProgram), Program(t, AdminProgram)
	for i := range each {
		start := func(program string, own ...string) *Node {
			probes := testserver.FreeAddr(t)
			c.Metrics = append(c.Metrics, probes)
			name := fmt.Sprint(filepath.Base(program), "-", i)
			return &Node{probes: probes, Process: Start(t, name, slices.Concat(env, own, []string{"HOTARU_METRICS_ADDR=" + probes}), program)}
		}
		url, ports := c.adminPorts()
		c.Schedulers = append(c.Schedulers, start(scheduler, "HOTARU_CALLS_ADDR="+schedulerCalls[i]))
		c.GatewayNodes = append(c.GatewayNodes, start(gateway, "HOTARU_GATEWAY_ADDR="+c.Gateways[i]))
		c.Admins = append(c.Admins, start(admin, append(ports, "HOTARU_CALLS_ADDR="+adminCalls[i])...))
		c.Admins[i].URL, c.Admins[i].Console = url, c.consoles[url]
	}
	c.LogIn(c.Admins[each-1].URL)
	c.awaitNodes()
	c.AwaitShares(each)
	return c
}

// During returns the cluster as a subtest sees it.
func (c *Cluster) During(t testing.TB) *Cluster {
	sub := *c
	sub.Hotaru = c.Hotaru.During(t)
	return &sub
}

// Nodes returns every service's process.
func (c *Cluster) Nodes() []*Node { return slices.Concat(c.Schedulers, c.GatewayNodes, c.Admins) }

func (c *Cluster) awaitNodes() {
	c.t.Helper()
	for _, node := range c.Nodes() {
		Await(c.t, node.Ready)
	}
}

// AwaitSettled waits until every node is ready, the schedulers have even shares, and no former gateway holds a shard.
func (c *Cluster) AwaitSettled() api.Cluster {
	c.t.Helper()
	c.awaitNodes()
	var live []string
	for _, node := range c.GatewayNodes {
		live = append(live, node.ID())
	}
	var view api.Cluster
	AwaitThat(c.t, "no gateway that has died holds a shard", func() bool {
		view = c.AwaitShares(len(c.Schedulers))
		return !slices.ContainsFunc(view.GatewayShards, func(s api.Shard) bool { return !slices.Contains(live, s.Owner) })
	})
	return view
}

// AwaitShares waits until that many nodes share the shards evenly, and every gateway shard has a holder.
func (h *Hotaru) AwaitShares(nodes int) (view api.Cluster) {
	h.t.Helper()
	Await(h.t, func() (err error) {
		view, err = h.API.Cluster(h.t.Context())
		if err != nil {
			return err
		}
		even := 0
		for _, node := range view.Nodes {
			if node.Shards >= len(view.Shards)/nodes {
				even++
			}
		}
		if even != nodes || slices.ContainsFunc(slices.Concat(view.Shards, view.GatewayShards), func(s api.Shard) bool { return s.Owner == "" }) {
			return fmt.Errorf("the shards are not shared by %d nodes: %+v", nodes, view)
		}
		return nil
	})
	return view
}

// Ready returns what /readyz says is wrong.
func (n *Node) Ready() error {
	_, err := n.Probe("/readyz")
	return err
}

// Probe returns a page of the node's port for probes, such as /metrics.
func (n *Node) Probe(path string) (string, error) {
	response, err := (&http.Client{Timeout: Patience}).Get("http://" + n.probes + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", n.Name, response.Status, body)
	}
	return string(body), err
}

// ID returns the name that the node took at its latest start. It needs the log level info.
func (n *Node) ID() string {
	n.t.Helper()
	const key = " node="
	output := n.Output()
	at := strings.LastIndex(output, key)
	if at < 0 {
		n.t.Fatalf("%s has not logged its id", n.Name)
	}
	return strings.Fields(output[at+len(key):])[0]
}
