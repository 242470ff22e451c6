package upgrade_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

// exchange is one line of a conversation: a call of the API, or a frame that a peer sends or gets.
// Anywhere in it, {{name}} stands for a value that an earlier one has kept.
type exchange struct {
	// Call is a method and a path. Without Header, it carries {{token}}.
	Call   string            `json:"call,omitempty"`
	Header map[string]string `json:"header,omitempty"`
	// Peer names a connection to the gateway, which its first line opens.
	Peer string `json:"peer,omitempty"`
	// Send is the body or the frame.
	Send json.RawMessage `json:"send,omitempty"`
	// Await has the call repeated, or frames read, until the reply has all of these texts.
	Await []string `json:"await,omitempty"`
	// Keep gives names to values of the reply, by paths like ".items[].id".
	Keep map[string]string `json:"keep,omitempty"`

	// The rest is what the release answered.
	Status      int    `json:"status,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Reply       any    `json:"reply,omitempty"`
}

// conversation is with a new installation.
type conversation struct {
	t     *testing.T
	h     *harness.Hotaru
	peers map[string]*harness.Peer
	kept  map[string]string
}

func converse(t *testing.T, launcher []string) *conversation {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	h, _, url := harness.Launch(t, launcher, database.Config{DataDir: t.TempDir()}, "HOTARU_SHARDS=2")
	h.LogIn(url)
	kept := map[string]string{"password": h.Password, "key": h.Key, "receiver": receiver.Listener.Addr().String()}
	return &conversation{t: t, h: h, peers: map[string]*harness.Peer{}, kept: kept}
}

func (c *conversation) fill(text string) string {
	for name, value := range c.kept {
		text = strings.ReplaceAll(text, "{{"+name+"}}", value)
	}
	return text
}

// play returns the exchange with the present build's answer.
func (c *conversation) play(e exchange) exchange {
	var reply []byte
	harness.Await(c.t, func() error {
		if e.Call != "" {
			e.Status, e.ContentType, reply = c.call(e)
		} else {
			reply = c.frame(e)
		}
		if slices.ContainsFunc(e.Await, func(text string) bool { return !bytes.Contains(reply, []byte(c.fill(text))) }) {
			return fmt.Errorf("%s%s awaits %q, and got %s", e.Call, e.Peer, e.Await, reply)
		}
		return nil
	})
	e.Reply = nil
	if len(reply) > 0 {
		e.Reply = rewrite("", parse[any](c.t, reply), func(path string, leaf any) any {
			for name, from := range e.Keep {
				if from == path {
					c.kept[name] = fmt.Sprint(leaf)
				}
			}
			return leaf
		})
	}
	return e
}

func (c *conversation) call(e exchange) (status int, contentType string, reply []byte) {
	header := maps.Clone(e.Header)
	if header == nil {
		header = map[string]string{"Authorization": "Bearer {{token}}"}
	}
	for name, value := range header {
		header[name] = c.fill(value)
	}
	return send(c.t, c.h.API.URL, c.fill(e.Call), header, c.fill(string(e.Send)))
}

// frame sends one, or else reads one.
func (c *conversation) frame(e exchange) []byte {
	peer, open := c.peers[e.Peer]
	if e.Send == nil {
		return harness.Must(peer.NextLine())(c.t)
	}
	if !open {
		peer = c.h.Dial()
		c.peers[e.Peer] = peer
		defer peer.KeepAlive()
	}
	peer.Send(c.fill(string(e.Send)))
	return nil
}

func readExchanges(t *testing.T, file string) (exchanges []exchange) {
	for line := range bytes.Lines(harness.Must(os.ReadFile(file))(t)) {
		exchanges = append(exchanges, parse[exchange](t, line))
	}
	return exchanges
}

func TestTheCallsAndFramesOfEachReleaseGetTheSameAnswers(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		file := filepath.Join(folder, "exchanges.jsonl")
		c := converse(t, nil)
		for i, was := range readExchanges(t, file) {
			is := c.play(was)
			if is.Status != was.Status || is.ContentType != was.ContentType {
				t.Fatalf("%s:%d: %s was answered with %d %s, and now with %d %s: %v", file, i+1, was.Call, was.Status, was.ContentType, is.Status, is.ContentType, is.Reply)
			}
			want := parse[any](t, []byte(c.fill(string(encode(t, was.Reply)))))
			if err := covers("", want, is.Reply); was.Reply != nil && err != nil {
				t.Errorf("%s:%d: %s%s: %v", file, i+1, was.Call, was.Peer, err)
			}
		}
	})
}

var (
	// unstable matches the paths of values that differ from run to run, or are sentences.
	unstable = regexp.MustCompile(`\.(messageId|token|fencingToken|rootExecutionId|gatewayNodeId|owner|gateways?(\[])?|secret|password|load|next|` +
		`detail|error|errorMessage|payload\.(reason|capabilities)|refusal|refused\[]\.reason|\w+Millis|outbox\[]\.rows|items\[]\.slots)$|^\.description$|^\.(past|coming)\[]`)
	// generated matches ids, such as that of an attempt, a trouble or a node.
	generated = regexp.MustCompile(`^(\w+:)?(\d[\w-]{11,}|[A-Z2-7]{26}|recorded-\w+)$`)
)

// loosen leaves of a reply what every later run is to repeat.
func (c *conversation) loosen(path string, leaf any) any {
	if _, boolean := leaf.(bool); boolean {
		return leaf
	}
	if prose.MatchString(path) || unstable.MatchString(path) {
		return kindOf(leaf)
	}
	text, isText := leaf.(string)
	if !isText {
		return leaf
	}
	for _, name := range slices.Sorted(maps.Keys(c.kept)) {
		if text == c.kept[name] {
			return "{{" + name + "}}"
		}
	}
	// The script's own times are in 2100 or later.
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.Year() < 2100 || generated.MatchString(text) {
		return kindOf(leaf)
	}
	return strings.ReplaceAll(text, c.kept["receiver"], "{{receiver}}")
}

func recordExchanges(t *testing.T, folder string) {
	c := converse(t, anonymous)
	var lines []byte
	for _, e := range readExchanges(t, script) {
		played := c.play(e)
		if want := cmp.Or(e.Status, http.StatusOK); e.Call != "" && played.Status != want {
			t.Errorf("%s: want status %d, got %d %v", e.Call, want, played.Status, played.Reply)
		}
		// These grow with every release, and depend on the hour.
		switch reply, _ := played.Reply.(map[string]any); e.Call {
		case "GET /api/v1/openapi.json":
			played.Reply = nil
		case "GET /api/v1/activity":
			for _, hours := range reply {
				hours, _ := hours.([]any)
				for i := range hours {
					hours[i] = map[string]any{}
				}
			}
		}
		if played.Reply != nil {
			played.Reply = rewrite("", played.Reply, c.loosen)
		}
		lines = append(lines, encode(t, played)...)
	}
	write(t, filepath.Join(folder, "exchanges.jsonl"), lines)
}
