// Package notify sends notices: as signed webhooks, as e-mail, and to the
// robots of Slack, DingTalk, WeCom and Feishu.
package notify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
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
		return alerts.UnreadableURL()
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
	safe := &sendError{Message: storable(text.Of(err), address, channel)}
	switch pause, isThrottled := errors.AsType[alerts.Throttled](err); {
	case isThrottled:
		safe.kind = pause
	case errors.Is(err, alerts.ErrPartlySent):
		safe.kind = alerts.ErrPartlySent
	case errors.Is(err, alerts.ErrRejected):
		safe.kind = alerts.ErrRejected
	case ctx.Err() != nil:
		return text.Errorf("receiver-silent", "no answer from %s in time", address.Host)
	}
	return safe
}

// sendError is a message that is also one of the errors of package alerts.
type sendError struct {
	text.Message
	// kind is that error, or nil.
	kind error
}

func (e *sendError) Error() string { return e.Text }

func (e *sendError) Unwrap() error { return e.kind }

func rejected(cause error) error {
	return &sendError{text.New("notice-rejected", "the notice was rejected: %v", cause), alerts.ErrRejected}
}

func throttled(cause error, pause time.Duration) error {
	return &sendError{text.New("receiver-asks-pause", "%v; it asks for a pause of %s", cause, pause), alerts.Throttled{For: pause}}
}

// storable returns a cause without the channel's secrets. A cause that had one loses its code,
// since an argument may have been cut inside the secret, where it would no longer be recognised.
func storable(cause text.Message, address *url.URL, channel api.Channel) text.Message {
	if redacted := redact(cause.Text, address, channel); redacted != cause.Text {
		cause = text.Plain(redacted)
	}
	return asShortLines(cause)
}

// asShortLines makes a message, and each of its arguments, one line of at most maxError bytes.
func asShortLines(whole text.Message) text.Message {
	short := text.Message{Text: message.CleanText(oneLine(whole.Text), maxError), Coded: text.Coded{Code: whole.Code}}
	for _, arg := range whole.Args {
		short.Args = append(short.Args, asShortLines(arg))
	}
	return short
}

// redact masks whatever may be a secret of the channel. Parts of the URL that
// are too short to be a token are left, since they are also ordinary words.
func redact(said string, address *url.URL, channel api.Channel) string {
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
	return signature.ReplaceAllString(job.RedactValues(said, secrets), "sign="+spec.Masked)
}

// signature is DingTalk's, which is good for any message for an hour.
var signature = regexp.MustCompile(`\bsign=[\w%+/=]+`)
