package testserver

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// RedisSentinel is a master and its replica, and a sentinel that promotes the
// replica about a second after the master stops.
type RedisSentinel struct {
	Master, Replica *Redis
	sentinel        *Redis
}

// StartRedisSentinel returns once the group could fail over.
func StartRedisSentinel(t testing.TB) *RedisSentinel {
	t.Helper()
	programs := redisInstallation.require(t)
	master := StartRedis(t, "masterauth "+redisPassword, "repl-diskless-sync-delay 0")
	replica := StartRedis(t, "masterauth "+redisPassword, "replicaof "+master.hostAndPort())
	// First, since a sentinel asks for replicas only every 10 s.
	replica.await(t, "master_link_status:up", "INFO", "replication")
	sentinel := startPrivate(t, func() (*Redis, error) {
		return newRedis(programs, []string{
			"sentinel monitor main " + master.hostAndPort() + " 1",
			"sentinel auth-pass main " + redisPassword,
			"sentinel down-after-milliseconds main 1000",
			"sentinel failover-timeout main 5000",
		}, "--sentinel")
	})
	sentinel.await(t, "master-link-status\nok", "SENTINEL", "REPLICAS", "main")
	return &RedisSentinel{Master: master, Replica: replica, sentinel: sentinel}
}

// URL names the sentinel and the master that it watches.
func (s *RedisSentinel) URL() string { return s.sentinel.URL() + "?master_name=main" }

// RedisCluster is three masters without replicas. Each serves its slots whether or
// not the others are up, for a minute.
type RedisCluster struct {
	Nodes []*Redis
}

// StartRedisCluster returns once every node knows who serves each slot. It needs Redis 7.
func StartRedisCluster(t testing.TB) *RedisCluster {
	t.Helper()
	const size, slots = 3, 16384
	c := &RedisCluster{}
	for i := range size {
		// The default, the client port plus 10000, is not ours to take.
		_, busPort, _ := strings.Cut(FreeAddr(t), ":")
		node := StartRedis(t, "cluster-enabled yes", "cluster-port "+busPort, "cluster-node-timeout 60000")
		node.Do(t, "CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/size), strconv.Itoa((i+1)*slots/size-1))
		node.Do(t, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		host, port, _ := strings.Cut(node.addr, ":")
		for _, other := range c.Nodes {
			other.Do(t, "CLUSTER", "MEET", host, port, busPort)
		}
		c.Nodes = append(c.Nodes, node)
	}
	for _, node := range c.Nodes {
		node.await(t, "cluster_state:ok", "CLUSTER", "INFO")
	}
	return c
}

// URL names every node.
func (c *RedisCluster) URL() string {
	return fmt.Sprintf("redis+cluster://:%s@%s?addr=%s&addr=%s", redisPassword, c.Nodes[0].addr, c.Nodes[1].addr, c.Nodes[2].addr)
}

// hostAndPort is the address as redis.conf writes it.
func (r *Redis) hostAndPort() string { return strings.Replace(r.addr, ":", " ", 1) }

// await repeats a command until its reply contains want.
func (r *Redis) await(t testing.TB, want string, command ...string) {
	t.Helper()
	Eventually(t, startTimeout, func() error {
		if reply := r.Do(t, command...); !strings.Contains(reply, want) {
			return fmt.Errorf("%v lacks %q: %s", command, want, reply)
		}
		return nil
	})
}
