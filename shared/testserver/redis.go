package testserver

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var redisInstallation = installation{
	name:     "redis-server",
	program:  "redis-server",
	patterns: []string{"/opt/homebrew/opt/redis/bin", "/usr/local/opt/redis/bin"},
}

var sharedRedis shared[*Redis]

// redisPassword keeps out the machine's other users. All servers of a test
// binary have the same, as the members of a group must.
var redisPassword = rand.Text()

// Redis is a Redis server. Stop and Start must not be called from several
// goroutines at once.
type Redis struct {
	*sandbox
	program string
	flags   []string
	addr    string
}

// RedisURL returns the URL of a server that the whole test binary shares, with a
// key prefix that no other call gets. It needs Main.
func RedisURL(t testing.TB) string {
	t.Helper()
	programs := redisInstallation.require(t)
	r := sharedRedis.get(t, func() (*Redis, error) { return newRedis(programs, nil) })
	return r.URL() + "?prefix=test-" + rand.Text()
}

// StartRedis starts a server for this test alone, which may therefore stop it.
// Each setting is a line of redis.conf. Nothing outlasts Stop unless they say
// so, as "appendonly yes" does.
func StartRedis(t testing.TB, settings ...string) *Redis {
	t.Helper()
	programs := redisInstallation.require(t)
	return startPrivate(t, func() (*Redis, error) { return newRedis(programs, settings) })
}

// URL returns the server's address with its password.
func (r *Redis) URL() string { return "redis://:" + redisPassword + "@" + r.addr }

// Stop ends the server as a crash would.
func (r *Redis) Stop(t testing.TB) {
	t.Helper()
	if err := r.stop(); err != nil {
		t.Fatal(err)
	}
}

// Start brings a stopped server back on the same address.
func (r *Redis) Start(t testing.TB) {
	t.Helper()
	if err := r.serve(); err != nil {
		t.Fatal(err)
	}
}

// Flush deletes every key.
func (r *Redis) Flush(t testing.TB) {
	t.Helper()
	r.Do(t, "FLUSHALL")
}

// Do runs a command and returns its reply, an array's elements on a line each.
func (r *Redis) Do(t testing.TB, command ...string) string {
	t.Helper()
	// Not the test's context, which has ended by the time of clean-up.
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	reply, err := r.call(ctx, command...)
	if err != nil {
		t.Fatalf("%s on Redis at %s: %v", command[0], r.addr, err)
	}
	return reply
}

func newRedis(programs string, settings []string, flags ...string) (*Redis, error) {
	addr, err := ports.take()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox("redis", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	r := &Redis{sandbox: box, program: filepath.Join(programs, "redis-server"), flags: flags, addr: addr}
	host, port, _ := strings.Cut(addr, ":")
	lines := append([]string{"bind " + host, "port " + port, "requirepass " + redisPassword, `save ""`}, settings...)
	err = r.writeFile("redis.conf", strings.Join(lines, "\n")+"\n")
	if err == nil {
		err = r.serve()
	}
	if err != nil {
		return nil, errors.Join(err, r.destroy())
	}
	return r, nil
}

func (r *Redis) serve() error {
	ping := func(ctx context.Context) error {
		_, err := r.call(ctx, "PING")
		return err
	}
	return r.start(ping, r.program, append([]string{"redis.conf"}, r.flags...)...)
}

// call speaks the protocol itself, so that this module needs no Redis client.
func (r *Redis) call(ctx context.Context, command ...string) (reply string, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	replies := bufio.NewReader(conn)
	for _, words := range [][]string{{"AUTH", redisPassword}, command} {
		request := fmt.Appendf(nil, "*%d\r\n", len(words))
		for _, word := range words {
			request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(word), word)
		}
		if _, err = conn.Write(request); err != nil {
			return "", err
		}
		reply, err = readRedisReply(replies)
		if err != nil {
			return "", err
		}
	}
	return reply, nil
}

func readRedisReply(replies *bufio.Reader) (string, error) {
	line, err := replies.ReadString('\n')
	if err != nil {
		return "", err
	}
	kind, text := line[0], strings.TrimSpace(line[1:])
	if kind == '-' {
		return "", errors.New(text)
	}
	if kind != '$' && kind != '*' {
		return text, nil
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < 0 {
		return "", err
	}
	if kind == '$' {
		body := make([]byte, size+len("\r\n"))
		_, err := io.ReadFull(replies, body)
		return string(body[:size]), err
	}
	elements := make([]string, size)
	for i := range elements {
		elements[i], err = readRedisReply(replies)
		if err != nil {
			return "", err
		}
	}
	return strings.Join(elements, "\n"), nil
}
