package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
)

// The most bytes of text in a message. WeCom takes 2,048, DingTalk and Feishu a body of 20 KB, and Slack cuts a text at 40,000 characters.
const (
	maxChatText  = 4000
	maxWeComText = 2048
)

type object = map[string]any

func sign(key []byte, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// signWebhook follows Standard Webhooks, so receivers can use its libraries.
func signWebhook(header http.Header, id string, body []byte, secret string, now time.Time) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+sign(alerts.SigningKey(secret), id+"."+timestamp+"."+string(body)))
}

var (
	slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// The robots read tags and links even in plain text, and have no escape for them.
	robotMarkup = strings.NewReplacer("<", "＜", "](", "] (")
	// mention spares e-mail addresses, but not "x@all".
	mention = regexp.MustCompile(`\B@|@(?:(?i:all|here|channel|everyone)\b|所有人)`)
)

func escapeMentions(text string) string {
	return mention.ReplaceAllStringFunc(text, func(found string) string { return "＠" + found[1:] })
}

func escapeForSlack(text string) string { return slackEntities.Replace(escapeMentions(text)) }

func escapeForRobot(text string) string { return robotMarkup.Replace(escapeMentions(text)) }

func slack(notice api.Notice) object {
	return object{"text": render(notice, escapeForSlack, maxChatText), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}

func dingTalk(notice api.Notice) object {
	return object{"msgtype": "text", "text": object{"content": render(notice, escapeForRobot, maxChatText)}, "at": object{"isAtAll": false}}
}

func signDingTalk(address *url.URL, secret string, now time.Time) {
	if secret == "" {
		return
	}
	timestamp := strconv.FormatInt(now.UnixMilli(), 10)
	query := address.Query()
	query.Set("timestamp", timestamp)
	query.Set("sign", sign([]byte(secret), timestamp+"\n"+secret))
	address.RawQuery = query.Encode()
}

func weCom(notice api.Notice) object {
	return object{"msgtype": "text", "text": object{"content": render(notice, escapeForRobot, maxWeComText)}}
}

func feishu(notice api.Notice, secret string, now time.Time) object {
	payload := object{"msg_type": "text", "content": object{"text": render(notice, escapeForRobot, maxChatText)}}
	if secret != "" {
		// Unlike DingTalk, Feishu takes this text for the key, and signs nothing.
		timestamp := strconv.FormatInt(now.Unix(), 10)
		payload["timestamp"], payload["sign"] = timestamp, sign([]byte(timestamp+"\n"+secret), "")
	}
	return payload
}
