package harness

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
)

// The limits of Firefly's client on two processors.
const (
	fireflyWorkers = 2
	fireflyQueue   = 1024
	fireflyLine    = 65536
)

// simulatedFirefly acts as version 1.0.4 does, faults included. It shares no code with Hotaru's side of the protocol.
type simulatedFirefly struct {
	FireflyConfig
	queue chan func()

	mu     sync.Mutex
	output strings.Builder
	// runs is by executionId, for all connections.
	runs map[string]*fireflyRun
}

type fireflyRun struct {
	interrupt context.CancelFunc
	// ended is closed once result is set, which is never for a handler that was interrupted.
	ended  chan struct{}
	result []string
}

type fireflyFrame struct {
	MessageID string            `json:"messageId"`
	Type      string            `json:"type"`
	Payload   map[string]string `json:"payload"`
}

func simulateFirefly(t testing.TB, cfg FireflyConfig, adminURL string) *Firefly {
	s := &simulatedFirefly{FireflyConfig: cfg, queue: make(chan func(), fireflyQueue), runs: map[string]*fireflyRun{}}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for range fireflyWorkers {
		running.Go(func() {
			for ctx.Err() == nil {
				select {
				case work := <-s.queue:
					work()
				case <-ctx.Done():
				}
			}
		})
	}
	for _, gateway := range cfg.Gateways {
		running.Go(func() {
			for more := true; more; more = loop.Sleep(ctx, time.Second) {
				s.connect(ctx, gateway, &running)
			}
		})
	}
	running.Go(func() { s.declareAll(ctx, adminURL) })
	client := &Firefly{
		Output: func() string {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.output.String()
		},
		Kill: func() {
			cancel()
			running.Wait()
		},
	}
	t.Cleanup(func() {
		client.Kill()
		if t.Failed() {
			t.Logf("the output of the simulated Firefly client ends:\n%s", tail(client.Output()))
		}
	})
	return client
}

func (s *simulatedFirefly) print(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.output, format+"\n", args...)
}

// fireflySender writes a frame on one connection. Its payload is given as key, value, key, value.
type fireflySender func(frameType string, payload ...string)

// connect serves one connection. Handlers outlive it, and what they send on it then is lost.
func (s *simulatedFirefly) connect(ctx context.Context, gateway string, running *sync.WaitGroup) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", gateway)
	if err != nil {
		return
	}
	link, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(link, func() { _ = conn.Close() })
	session := rand.Text()
	send := func(frameType string, payload ...string) {
		frame := fireflyFrame{MessageID: rand.Text(), Type: frameType, Payload: map[string]string{"instanceId": s.Instance, "sessionId": session}}
		for pair := range slices.Chunk(payload, 2) {
			frame.Payload[pair[0]] = pair[1]
		}
		_ = json.NewEncoder(conn).Encode(frame) // The client does not look either.
	}
	handlers := FireflyJob
	if s.Attributes {
		handlers = FireflyAttributes + "," + handlers
	}
	send("REGISTER_EXECUTOR", "executorName", s.Executor, "serviceName", s.Executor, "integrationKey", s.Key, "authToken", s.Key, "protocolVersion", "2",
		"handlerNames", handlers, "capabilities", "CANCELLATION,COMPLETED_RESULT_REPLAY,OVERLOAD_ACK,RESULT_REPORT,TARGET_ACK")
	running.Go(func() {
		for loop.Sleep(link, 10*time.Second) {
			send("HEARTBEAT", "executorName", s.Executor)
		}
	})
	for in := bufio.NewReader(conn); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var frame fireflyFrame
		if len(line) > fireflyLine+1 || json.Unmarshal(line, &frame) != nil {
			continue
		}
		switch frame.Type {
		case "REGISTER_REJECTED":
			return
		case "CANCEL_JOB":
			if run, _ := s.claim(frame.Payload["executionId"], func() {}); run != nil {
				run.interrupt()
			}
		case "TRIGGER_JOB":
			s.trigger(ctx, frame, send, running)
		}
	}
}

// claim returns the run of an id if there is one, and else records a new one.
func (s *simulatedFirefly) claim(id string, interrupt context.CancelFunc) (old, fresh *fireflyRun) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old = s.runs[id]
	if old == nil {
		fresh = &fireflyRun{interrupt: interrupt, ended: make(chan struct{})}
		s.runs[id] = fresh
	}
	return old, fresh
}

func (s *simulatedFirefly) trigger(ctx context.Context, frame fireflyFrame, send fireflySender, running *sync.WaitGroup) {
	echo := []string{"triggerMessageId", frame.MessageID, "ownerNodeId", "local"}
	for _, key := range []string{"executionId", "parentExecutionId", "fencingToken"} {
		echo = append(echo, key, frame.Payload[key])
	}
	ack := slices.Concat(echo, []string{"accepted", "true"})
	thread, interrupt := context.WithCancel(ctx)
	run, fresh := s.claim(frame.Payload["executionId"], interrupt)
	if fresh != nil {
		run = fresh
		end := func(status, message string) {
			run.result = []string{"status", status, "errorMessage", message}
			close(run.ended)
		}
		select {
		case s.queue <- func() { s.handle(thread, frame.Payload, end) }:
		default:
			ack = slices.Concat(echo, []string{"accepted", "false", "reason", "executor_overloaded"})
			end("FAILED", "executor_overloaded")
		}
	}
	send("ACK_JOB", ack...)
	running.Go(func() {
		select {
		case <-run.ended:
			send("REPORT_RESULT", slices.Concat(echo, run.result)...)
		case <-ctx.Done():
		}
	})
}

// handle is example.Jobs.run.
func (s *simulatedFirefly) handle(thread context.Context, trigger map[string]string, end func(status, message string)) {
	if thread.Err() != nil {
		return
	}
	for _, key := range []string{"scheduledFireTime", "dispatchTime"} {
		if _, err := time.Parse(time.RFC3339, trigger[key]); err != nil {
			end("FAILED", err.Error())
			return
		}
	}
	var params []string
	for _, key := range slices.Sorted(maps.Keys(trigger)) {
		if name, found := strings.CutPrefix(key, "param."); found {
			params = append(params, name+"="+trigger[key])
		}
	}
	root := trigger["rootExecutionId"]
	s.print("start %s %s {%s}", root, trigger["runAttempt"], strings.Join(params, ", "))
	for file := trigger["param.await"]; file != ""; {
		if _, err := os.Stat(file); err == nil {
			break
		}
		if !loop.Sleep(thread, 10*time.Millisecond) {
			s.print("interrupted %s", root)
			return
		}
	}
	retries, _ := strconv.Atoi(trigger["runAttempt"])
	if failures, _ := strconv.Atoi(trigger["param.failures"]); retries < failures {
		end("FAILED", fmt.Sprint("failure ", retries))
		return
	}
	s.print("end %s", root)
	end("SUCCEEDED", "")
}
