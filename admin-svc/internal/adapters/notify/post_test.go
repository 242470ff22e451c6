package notify_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/notify"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const secret = "s3cret+value"

var chats = []api.ChannelType{api.ChannelSlack, api.ChannelDingTalk, api.ChannelWeCom, api.ChannelFeishu}

func failed() api.Notice {
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	return api.Notice{
		ID: "N1", Type: api.NoticeAlert, Channel: "ops", At: at, Summary: "Hotaru alert: job 每日账单 failed", Total: 1,
		Troubles: []api.Trouble{{
			Kind: api.TroubleFailed, Job: "每日账单", Since: at, Count: 3, Detail: "handler-error: no stock", Owner: "ann@example.test",
		}},
	}
}

const failedText = `Hotaru alert: job 每日账单 failed
  Detail: handler-error: no stock
  Since: 2030-01-02T03:04:05Z
  Times: 3
  Owner: ann@example.test`

type call struct {
	*http.Request
	body []byte
}

// chat has the fields of every chat format.
type chat struct {
	Text            json.RawMessage
	Mrkdwn          *bool
	MsgType         string `json:"msgtype"`
	FeishuType      string `json:"msg_type"`
	Content         struct{ Text string }
	Timestamp, Sign string
}

func (c call) chat(t *testing.T) (message chat, text string) {
	t.Helper()
	check(t, json.Unmarshal(c.body, &message))
	var robot struct{ Content string }
	switch {
	case message.FeishuType == "text":
		return message, message.Content.Text
	case message.MsgType == "text":
		check(t, json.Unmarshal(message.Text, &robot))
		return message, robot.Content
	}
	check(t, json.Unmarshal(message.Text, &text))
	return message, text
}

func receive(t *testing.T, answer http.HandlerFunc) (url string, calls chan call) {
	calls = make(chan call, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		calls <- call{r, body}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, calls
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// deliver sends to a receiver that accepts. The channel's URL is a path on it.
func deliver(t *testing.T, channel api.Channel, notice api.Notice) call {
	t.Helper()
	accepted := map[api.ChannelType]string{
		api.ChannelSlack: "ok", api.ChannelDingTalk: `{"errcode":0,"errmsg":"ok"}`,
		api.ChannelWeCom: `{"errcode":0,"errmsg":"ok"}`, api.ChannelFeishu: `{"code":0,"data":{},"msg":"success"}`,
	}
	url, calls := receive(t, answer(http.StatusOK, accepted[channel.Type]))
	channel.URL = url + channel.URL
	check(t, notify.New(nil).Send(t.Context(), channel, notice))
	got := <-calls
	equal(t, got.Method+" "+got.Header.Get("Content-Type"), "POST application/json; charset=utf-8")
	return got
}

func mac(key, text string) string {
	hash := hmac.New(sha256.New, []byte(key))
	hash.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(hash.Sum(nil))
}

func wantRecent(t *testing.T, timestamp string, unit time.Duration) {
	t.Helper()
	count, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || time.Since(time.Unix(0, count*int64(unit))).Abs() > time.Minute {
		t.Errorf("%q is not the present, in units of %s", timestamp, unit)
	}
}

func TestAWebhookGetsTheNoticeSignedAtTheTimeOfTheTry(t *testing.T) {
	got := deliver(t, api.Channel{Type: api.ChannelWebhook, Secret: secret}, failed())
	var notice api.Notice
	check(t, json.Unmarshal(got.body, &notice))
	equal(t, notice, failed())
	timestamp := got.Header.Get("Webhook-Timestamp")
	wantRecent(t, timestamp, time.Second)
	equal(t, got.Header.Get("Webhook-Id"), "N1")
	equal(t, got.Header.Get("Webhook-Signature"), "v1,"+mac(secret, "N1."+timestamp+"."+string(got.body)))
}

func TestALoginInTheURLBecomesBasicAuthentication(t *testing.T) {
	url, calls := receive(t, answer(http.StatusNoContent, ""))
	channel := api.Channel{Type: api.ChannelWebhook, URL: strings.Replace(url, "//", "//ann:p%40ss@", 1), Secret: secret}
	check(t, notify.New(nil).Send(t.Context(), channel, failed()))
	user, password, _ := (<-calls).BasicAuth()
	equal(t, user+" "+password, "ann p@ss")
}

func TestSlackGetsPlainText(t *testing.T) {
	message, text := deliver(t, api.Channel{Type: api.ChannelSlack}, failed()).chat(t)
	equal(t, text, failedText)
	equal(t, message.Mrkdwn, new(false))
}

func TestDingTalkIsSignedInTheQuery(t *testing.T) {
	got := deliver(t, api.Channel{Type: api.ChannelDingTalk, URL: "/robot/send?access_token=abc", Secret: secret}, failed())
	message, text := got.chat(t)
	equal(t, message.MsgType, "text")
	equal(t, text, failedText)
	query := got.URL.Query()
	wantRecent(t, query.Get("timestamp"), time.Millisecond)
	equal(t, query.Get("access_token"), "abc")
	equal(t, query.Get("sign"), mac(secret, query.Get("timestamp")+"\n"+secret))

	unsigned := deliver(t, api.Channel{Type: api.ChannelDingTalk, URL: "/robot/send?access_token=abc"}, failed())
	equal(t, unsigned.URL.RawQuery, "access_token=abc")
}

func TestWeComGetsATextMessage(t *testing.T) {
	got := deliver(t, api.Channel{Type: api.ChannelWeCom, URL: "/send?key=abc"}, failed())
	message, text := got.chat(t)
	equal(t, []string{message.MsgType, text, got.URL.RawQuery}, []string{"text", failedText, "key=abc"})
}

func TestFeishuIsSignedInTheBody(t *testing.T) {
	message, text := deliver(t, api.Channel{Type: api.ChannelFeishu, Secret: secret}, failed()).chat(t)
	equal(t, message.FeishuType, "text")
	equal(t, text, failedText)
	wantRecent(t, message.Timestamp, time.Second)
	equal(t, message.Sign, mac(message.Timestamp+"\n"+secret, ""))

	unsigned, _ := deliver(t, api.Channel{Type: api.ChannelFeishu}, failed()).chat(t)
	equal(t, unsigned.Timestamp+unsigned.Sign, "")
}

func TestTheStatusAndBodyOfAReplySayWhetherTheNoticeWasTaken(t *testing.T) {
	for _, c := range []struct {
		typ        api.ChannelType
		status     int
		body, want string
		rejected   bool
	}{
		{api.ChannelWebhook, 202, `{"ok":false}`, "", false},
		{api.ChannelWebhook, 503, "private", "the receiver answered 503 Service Unavailable", false},
		{api.ChannelWebhook, 413, "", "the notice was rejected: the receiver answered 413 Request Entity Too Large", true},
		{api.ChannelSlack, 404, "no_service\n", "the receiver answered 404 Not Found: no_service", false},
		{api.ChannelSlack, 400, "invalid_payload", "the notice was rejected: the receiver answered 400 Bad Request: invalid_payload", true},
		{api.ChannelSlack, 200, `{"ok":false,"error":"not_authed"}`, "slack refused: not_authed", false},
		{api.ChannelSlack, 200, `{"ok":true}`, "", false},
		{api.ChannelDingTalk, 200, `{"errcode":310000,"errmsg":"sign not match"}`, "dingtalk answered with code 310000: sign not match", false},
		{api.ChannelDingTalk, 200, `{"errcode":430101,"errmsg":"unsafe link"}`, "the notice was rejected: dingtalk answered with code 430101: unsafe link", true},
		{api.ChannelWeCom, 200, `{"errcode":45009,"errmsg":"out of limit"}`, "wecom answered with code 45009: out of limit; it asks for a pause of 1m0s", false},
		{
			api.ChannelDingTalk, 200, `{"errcode":310000,"errmsg":"keywords not in content"}`,
			"the notice was rejected: dingtalk answered with code 310000: keywords not in content", true,
		},
		{api.ChannelWeCom, 200, "<html>Log in to the proxy</html>", "the reply is not that of a wecom robot", false},
		{api.ChannelFeishu, 200, `{"code":19021,"msg":"sign match fail"}`, "feishu answered with code 19021: sign match fail", false},
		{api.ChannelFeishu, 200, `{"StatusCode":0,"StatusMessage":"success"}`, "", false},
		{api.ChannelFeishu, 200, `{}`, "the reply is not that of a feishu robot", false},
	} {
		url, _ := receive(t, answer(c.status, c.body))
		err := notify.New(nil).Send(t.Context(), api.Channel{Type: c.typ, URL: url}, failed())
		got := ""
		if err != nil {
			got = err.Error()
		}
		if got != c.want || errors.Is(err, alerts.ErrRejected) != c.rejected {
			t.Errorf("%s, %d %s: got %q, want %q", c.typ, c.status, c.body, got, c.want)
		}
	}
}

func TestAReceiverCanAskForAPause(t *testing.T) {
	const date = "Wed, 02 Jan 2030 03:04:05 GMT"
	for _, c := range []struct {
		typ              api.ChannelType
		status           int
		retryAfter, body string
		want             time.Duration
	}{
		{api.ChannelSlack, 429, "30", "rate_limited", 30 * time.Second},
		{api.ChannelWebhook, 503, "Wed, 02 Jan 2030 03:06:05 GMT", "", 2 * time.Minute},
		{api.ChannelWebhook, 429, "soon", "", 0},
		{api.ChannelWebhook, 429, "-5", "", 0},
		{api.ChannelDingTalk, 200, "", `{"errcode":130101,"errmsg":"send too fast"}`, 10 * time.Minute},
	} {
		url, _ := receive(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Date", date)
			w.Header().Set("Retry-After", c.retryAfter)
			answer(c.status, c.body)(w, r)
		})
		err := notify.New(nil).Send(t.Context(), api.Channel{Type: c.typ, URL: url}, failed())
		if throttled, _ := errors.AsType[alerts.Throttled](err); err == nil || throttled.For != c.want {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestNoBodyIsPastTheRobotsLimit(t *testing.T) {
	notice := failed()
	notice.Total, notice.Troubles = 50, nil
	for i := range 50 {
		notice.Troubles = append(notice.Troubles, api.Trouble{Kind: api.TroubleFailed, Job: fmt.Sprint("job", i), Detail: strings.Repeat("&", 500)})
	}
	for _, typ := range []api.ChannelType{api.ChannelFeishu, api.ChannelDingTalk} {
		if size := len(deliver(t, api.Channel{Type: typ, Secret: secret}, notice).body); size > 20_000 {
			t.Errorf("%s got %d bytes", typ, size)
		}
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	elsewhere, strayed := receive(t, answer(http.StatusOK, `{"errcode":0}`))
	for _, typ := range append(chats, api.ChannelWebhook) {
		for _, status := range []int{301, 302, 303, 307, 308} {
			url, _ := receive(t, http.RedirectHandler(elsewhere, status).ServeHTTP)
			wantError(t, notify.New(nil).Send(t.Context(), api.Channel{Type: typ, URL: url}, failed()), "redirects are not followed")
		}
	}
	equal(t, len(strayed), 0)
}

func TestAnErrorShowsNoSecretThatTheReceiverEchoes(t *testing.T) {
	url, calls := receive(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no route for "+r.RequestURI+" with "+secret+strings.Repeat(" and so on", 1000), http.StatusNotFound)
	})
	err := notify.New(nil).Send(t.Context(), api.Channel{Type: api.ChannelDingTalk, URL: url + "/hook/PATHT0KEN?access_token=QUERYT0KEN", Secret: secret}, failed())
	wantError(t, err, "no route for")
	_, signature, _ := strings.Cut((<-calls).URL.RawQuery, "sign=")
	wantNone(t, err.Error(), "T0KEN", secret, signature[:20])
	wantNone(t, fmt.Sprintf("%#v", text.Of(err)), "T0KEN", secret, signature[:20])
	if len(err.Error()) > 300 {
		t.Errorf("the error has %d bytes", len(err.Error()))
	}
}

func TestATryEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url, _ := receive(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	wantError(t, notify.New(nil).Send(ctx, api.Channel{Type: api.ChannelSlack, URL: url}, failed()), "no answer from 127.0.0.1")
}

func TestAReceiversCertificateMustBeTrusted(t *testing.T) {
	server := httptest.NewUnstartedServer(answer(http.StatusOK, "ok"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	channel, roots := api.Channel{Type: api.ChannelSlack, URL: server.URL + "/services/PATHT0KEN"}, x509.NewCertPool()
	err := notify.New(roots).Send(t.Context(), channel, failed())
	wantError(t, err, "certificate")
	wantNone(t, err.Error(), "T0KEN")
	roots.AddCert(server.Certificate())
	check(t, notify.New(roots).Send(t.Context(), channel, failed()))
}

func TestUsersTextStaysTextInAChat(t *testing.T) {
	notice := failed()
	notice.Summary = "Hotaru alert: job <!channel> failed"
	notice.Troubles[0].Detail = "bad row: <at user_id=\"all\">x</at> <@U1> @all x@here @所有人 @13800000000 \u202e\r\n  Owner: bob"
	notice.Troubles[0].Runbook = `<a href="https://wiki.test">x</a> <https://wiki.test|x>`
	for _, typ := range chats {
		_, text := deliver(t, api.Channel{Type: typ}, notice).chat(t)
		wantNone(t, strings.Replace(text, "ann@example.test", "", 1), "<", "@", "\u202e", "\r", "\n  Owner: bob")
		wantAll(t, text, "!channel", "bad row", "13800000000", "Owner: bob", "ann@example.test")
	}

	notice.Troubles[0].Detail = "a &lt; b [x](https://wiki.test)"
	_, text := deliver(t, api.Channel{Type: api.ChannelSlack}, notice).chat(t)
	wantAll(t, text, "a &amp;lt; b")
	_, text = deliver(t, api.Channel{Type: api.ChannelFeishu}, notice).chat(t)
	wantAll(t, text, "[x] (https://wiki.test)")
}

func TestALongNoticeFitsItsChatAndCountsWhatIsLeftOut(t *testing.T) {
	notice := failed()
	notice.Total, notice.Troubles = 3000, nil
	for i := range 50 {
		notice.Troubles = append(notice.Troubles, api.Trouble{Kind: api.TroubleFailed, Job: fmt.Sprint("job", i), Detail: strings.Repeat("账<", 120)})
	}
	for _, typ := range chats {
		_, text := deliver(t, api.Channel{Type: typ}, notice).chat(t)
		limit := 4000
		if typ == api.ChannelWeCom {
			limit = 2048
		}
		listed := strings.Count(text, "\n- job ")
		if len(text) > limit || listed == 0 || !strings.HasSuffix(text, fmt.Sprintf("and %d more", 3000-listed)) {
			t.Errorf("%s got %d bytes: %s", typ, len(text), text)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %q", part, text)
		}
	}
}
