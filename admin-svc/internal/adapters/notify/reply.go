package notify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const maxReply = 64 << 10

// contentCodes has each robot's codes for a message that it will never carry:
// too long, lacking a keyword, or with a link or words that it bans.
var contentCodes = map[api.ChannelType][]int64{
	api.ChannelDingTalk: {430101, 430102, 430103, 430104, 460101},
	api.ChannelWeCom:    {40058, 45002},
	api.ChannelFeishu:   {19024},
}

// throttleCodes has each robot's codes for too many messages, and how long it then refuses all.
var throttleCodes = map[api.ChannelType]map[int64]time.Duration{
	api.ChannelDingTalk: {130101: 10 * time.Minute, 410100: 10 * time.Minute},
	api.ChannelWeCom:    {45009: time.Minute},
	api.ChannelFeishu:   {11232: 10 * time.Second},
}

// checkReply returns nil if the reply says that the notice was taken.
func checkReply(typ api.ChannelType, response *http.Response) error {
	var body []byte
	var readErr error
	// A webhook's receiver can be any program, so what it says is not shown.
	if typ != api.ChannelWebhook {
		body, readErr = io.ReadAll(io.LimitReader(response.Body, maxReply))
	}
	switch {
	case response.StatusCode/100 != 2:
		err := statusError(response.StatusCode, bytes.TrimSpace(body))
		if pause := retryAfter(response.Header); pause > 0 {
			return throttled(err, pause)
		}
		return err
	case typ == api.ChannelWebhook:
		return nil
	case typ == api.ChannelSlack:
		return checkSlackReply(body)
	case readErr != nil:
		return text.Errorf("receiver-reply-unreadable", "read the reply: %v", readErr)
	}
	return checkRobotReply(typ, body)
}

// retryAfter reads seconds or a date, and returns zero for anything else. A date is by the receiver's clock.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until).Round(time.Second)
}

func statusError(status int, body []byte) error {
	err := text.Errorf("receiver-answered", "the receiver answered %s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))))
	if status/100 == 3 {
		return text.Errorf("receiver-redirects", "%v; redirects are not followed", err)
	}
	if len(body) > 0 {
		err = text.Errorf("receiver-answered-with-body", "%v: %s", err, string(body))
	}
	if status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity {
		return rejected(err)
	}
	return err
}

// checkSlackReply takes any reply but a plain refusal, since other chat servers
// accept Slack's format and answer as they please.
func checkSlackReply(body []byte) error {
	var reply struct {
		OK    *bool
		Error string
	}
	if json.Unmarshal(body, &reply) == nil && reply.OK != nil && !*reply.OK {
		return text.Errorf("slack-refused", "slack refused: %s", reply.Error)
	}
	return nil
}

// checkRobotReply reads a reply of DingTalk, WeCom or Feishu, which refuse with status 200.
func checkRobotReply(typ api.ChannelType, body []byte) error {
	var reply struct {
		// ErrCode and ErrMsg are DingTalk's and WeCom's; the rest are Feishu's.
		ErrCode, Code, StatusCode  *int64
		ErrMsg, Msg, StatusMessage string
	}
	err := json.Unmarshal(body, &reply)
	code := cmp.Or(reply.ErrCode, reply.Code, reply.StatusCode)
	if err != nil || code == nil {
		return text.Errorf("robot-reply-malformed", "the reply is not that of a %s robot", typ)
	}
	if *code == 0 {
		return nil
	}
	err = text.Errorf("robot-refused", "%s answered with code %d: %s", typ, *code, cmp.Or(reply.ErrMsg, reply.Msg, reply.StatusMessage))
	if pause, found := throttleCodes[typ][*code]; found {
		return throttled(err, pause)
	}
	// DingTalk has one code for a missing keyword, a wrong signature and a wrong address.
	lacksKeyword := strings.Contains(reply.ErrMsg, "keywords not in content") || strings.Contains(reply.ErrMsg, "关键词")
	if lacksKeyword || slices.Contains(contentCodes[typ], *code) {
		return rejected(err)
	}
	return err
}
