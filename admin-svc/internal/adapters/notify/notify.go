// Package notify sends notices: as signed webhooks, as e-mail, and to the
// robots of Slack, DingTalk, WeCom and Feishu.
package notify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

const maxError = 300

// Sender implements alerts.Sender.
type Sender struct {
	roots *x509.CertPool
	// A transport, unlike a client, follows no redirect and puts no URL in its errors.
	transport *http.Transport
}

// New returns a sender that trusts roots, or the system's authorities if it is nil.
func New(roots *x509.CertPool) *Sender {
	return &Sender{roots: roots, transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		// Notices are rare, and a stale connection would make a try's outcome unknown.
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxReply,
	}}
}

// Send implements alerts.Sender.
func (s *Sender) Send(ctx context.Context, channel api.Channel, notice api.Notice) error {
	address, err := url.Parse(channel.URL)
	if err != nil {
		return errors.New("the channel's URL cannot be read")
	}
	if channel.Type == api.ChannelEmail {
		err = s.mail(ctx, *address, channel, notice)
	} else {
		err = s.post(ctx, *address, channel, notice)
	}
	if err == nil {
		return nil
	}
	// The cause is not wrapped: a receiver may have echoed a secret into it.
	safe := &redactedError{text: message.CleanText(oneLine(redact(err.Error(), address, channel)), maxError)}
	switch throttled, isThrottled := errors.AsType[alerts.Throttled](err); {
	case isThrottled:
		safe.kind = throttled
	case errors.Is(err, alerts.ErrPartlySent):
		safe.kind = alerts.ErrPartlySent
	case errors.Is(err, alerts.ErrRejected):
		safe.kind = alerts.ErrRejected
	case ctx.Err() != nil:
		return fmt.Errorf("no answer from %s in time", address.Host)
	}
	return safe
}

// redactedError is an error whose text is fit to be stored.
type redactedError struct {
	text string
	// kind is one of the errors of package alerts, or nil.
	kind error
}

func (f *redactedError) Error() string { return f.text }

func (f *redactedError) Unwrap() error { return f.kind }

// redact masks whatever may be a secret of the channel. Parts of the URL that
// are too short to be a token are left, since they are also ordinary words.
func redact(text string, address *url.URL, channel api.Channel) string {
	password, _ := address.User.Password()
	secrets := []string{channel.Secret, password}
	logins := []string{channel.Secret, "\x00" + channel.Username + "\x00" + channel.Secret, address.User.Username() + ":" + password}
	for _, login := range logins {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(login)))
	}
	atLeast := func(length int, parts ...string) {
		for _, part := range parts {
			if len(part) >= length {
				secrets = append(secrets, part)
			}
		}
	}
	atLeast(2, address.Path, address.EscapedPath(), address.RawQuery, address.User.Username())
	atLeast(8, strings.Split(address.Path, "/")...)
	for _, values := range address.Query() {
		atLeast(4, values...)
	}
	for _, secret := range secrets {
		secrets = append(secrets, url.QueryEscape(secret))
	}
	return signature.ReplaceAllString(job.RedactValues(text, secrets), "sign="+spec.Masked)
}

// signature is DingTalk's, which is good for any message for an hour.
var signature = regexp.MustCompile(`\bsign=[\w%+/=]+`)
