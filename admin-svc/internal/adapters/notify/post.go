package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func (s *Sender) post(ctx context.Context, address url.URL, channel api.Channel, notice api.Notice) error {
	// Signatures are of the try's time, since a receiver refuses old ones.
	now := time.Now()
	var payload any
	switch channel.Type {
	case api.ChannelWebhook:
		payload = notice
	case api.ChannelSlack:
		payload = slack(notice)
	case api.ChannelDingTalk:
		payload = dingTalk(notice)
		signDingTalk(&address, channel.Secret, now)
	case api.ChannelWeCom:
		payload = weCom(notice)
	case api.ChannelFeishu:
		payload = feishu(notice, channel.Secret, now)
	default:
		return text.Errorf("channel-type-unsupported", "this release cannot send to a channel of type %q", channel.Type)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // Six bytes for each & could take a body past Feishu's 20 KB.
	if err := encoder.Encode(payload); err != nil {
		return text.Errorf("notice-not-encodable", "encode the notice: %v", err)
	}
	body := bytes.TrimSpace(encoded.Bytes())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return text.Errorf("channel-url-uncallable", "the channel's URL cannot be called")
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "Hotaru")
	if user := address.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if channel.Type == api.ChannelWebhook {
		signWebhook(request.Header, notice.ID, body, channel.Secret, now)
	}

	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return checkReply(channel.Type, response)
}
