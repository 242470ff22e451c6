package notify_test

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/notify"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
)

// read returns the letter as a mail reader shows it.
func (s mailSession) read(t *testing.T) (header mail.Header, subject, text string) {
	t.Helper()
	msg, err := mail.ReadMessage(strings.NewReader(s.letter))
	check(t, err)
	subject, err = new(mime.WordDecoder).DecodeHeader(msg.Header.Get("Subject"))
	check(t, err)
	body, err := io.ReadAll(quotedprintable.NewReader(msg.Body))
	check(t, err)
	return msg.Header, subject, strings.TrimSpace(string(body))
}

func TestMailIsSentOverEachKindOfConnection(t *testing.T) {
	for _, server := range []*mailServer{
		{scheme: "smtp+plain"}, {scheme: "smtp"},
		{scheme: "smtp", mechanism: "PLAIN"}, {scheme: "smtp", mechanism: "LOGIN"},
		{scheme: "smtps", mechanism: "PLAIN"}, {scheme: "smtps", mechanism: "LOGIN"},
	} {
		t.Run(server.scheme+" "+server.mechanism, func(t *testing.T) {
			sender, channel := server.start(t)
			check(t, sender.Send(t.Context(), channel, failed()))
			session := <-server.sessions
			equal(t, session.encrypted, server.scheme != "smtp+plain")
			equal(t, session.login != "", server.mechanism != "")
			equal(t, session.from, "<hotaru@example.test>")
			equal(t, session.to, []string{"<ann@example.test>", "<ops@example.test>"})
			header, subject, text := session.read(t)
			equal(t, subject, failed().Summary)
			equal(t, text, failedText)
			equal(t, header.Get("Message-Id"), "<N1@hotaru.invalid>")
			equal(t, header.Get("Content-Type"), "text/plain; charset=UTF-8")
		})
	}
}

func TestTheServerIsGreetedWithTheChannelsName(t *testing.T) {
	server := &mailServer{scheme: "smtp"}
	sender, channel := server.start(t)
	channel.EHLO = "jobs.example.test"
	check(t, sender.Send(t.Context(), channel, failed()))
	<-server.sessions
	equal(t, server.greeting, "jobs.example.test")
}

func TestUsersTextStaysTextInMail(t *testing.T) {
	server := &mailServer{scheme: "smtp+plain"}
	sender, channel := server.start(t)
	notice := failed()
	notice.Summary = "job =?utf-8?q?a=0D=0Ab?= failed\r\nBcc: bob@example.test\r\n\r\nhello"
	notice.Troubles[0].Detail = "one\r\n.\r\nRCPT TO:<bob@example.test>"
	check(t, sender.Send(t.Context(), channel, notice))
	session := <-server.sessions
	header, subject, text := session.read(t)
	equal(t, subject, "job = ?utf-8?q?a=0D=0Ab?= failed Bcc: bob@example.test hello")
	equal(t, header.Get("Bcc"), "")
	equal(t, len(session.to), 2)
	wantAll(t, text, "Detail: one . RCPT TO:<bob@example.test>\n", "Owner: ann")
}

func TestNothingIsSentWithoutTheEncryptionThatWasAskedFor(t *testing.T) {
	plain := &mailServer{scheme: "smtp+plain", mechanism: "PLAIN"}
	sender, channel := plain.start(t)
	channel.URL = strings.Replace(channel.URL, "smtp+plain", "smtp", 1)
	wantError(t, sender.Send(t.Context(), channel, failed()), "STARTTLS")
	equal(t, <-plain.sessions, mailSession{})

	for _, scheme := range []string{"smtp", "smtps"} {
		untrusted := &mailServer{scheme: scheme, mechanism: "PLAIN"}
		_, channel := untrusted.start(t)
		wantError(t, notify.New(x509.NewCertPool()).Send(t.Context(), channel, failed()), "certificate")
		equal(t, <-untrusted.sessions, mailSession{encrypted: true})
	}
}

func TestARefusedLoginIsReportedWithoutThePassword(t *testing.T) {
	server := &mailServer{scheme: "smtp", mechanism: "PLAIN"}
	sender, channel := server.start(t)
	channel.Secret = "outdated"
	err := sender.Send(t.Context(), channel, failed())
	wantError(t, err, "535")
	wantNone(t, err.Error(), "outdated", base64.StdEncoding.EncodeToString([]byte((<-server.sessions).login)))
}

func TestAMailServersRefusalsAreToldApart(t *testing.T) {
	const ann, ops = "RCPT TO:<ann@example.test>", "RCPT TO:<ops@example.test>"
	for name, c := range map[string]struct {
		replies map[string]string
		text    string
		kind    error
		written bool
	}{
		"one address is gone":    {map[string]string{ann: "550 no such user"}, "<ann@example.test> was refused: 550", alerts.ErrPartlySent, true},
		"all addresses are gone": {map[string]string{ann: "550 no such user", ops: "550 no such user"}, "<ops@example.test> was refused", nil, false},
		"one address must wait":  {map[string]string{ops: "451 later"}, "451", nil, false},
		"the sender is refused":  {map[string]string{"MAIL FROM:<hotaru@example.test>": "553 not yours"}, "the sender was refused", nil, false},
		"the letter is refused":  {map[string]string{".": "554 spam"}, "554", alerts.ErrRejected, true},
		"the letter must wait":   {map[string]string{".": "452 disk full"}, "452", nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			server := &mailServer{scheme: "smtp+plain", replies: c.replies}
			sender, channel := server.start(t)
			err := sender.Send(t.Context(), channel, failed())
			wantError(t, err, c.text)
			equal(t, errors.Unwrap(err), c.kind)
			equal(t, (<-server.sessions).letter != "", c.written)
		})
	}
}

func TestALetterThatWasTakenIsSentThoughTheServerHangsUp(t *testing.T) {
	server := &mailServer{scheme: "smtp+plain", replies: map[string]string{"QUIT": ""}}
	sender, channel := server.start(t)
	check(t, sender.Send(t.Context(), channel, failed()))
	_, _, text := (<-server.sessions).read(t)
	equal(t, text, failedText)
}

func TestASilentMailServerIsLeftWhenTheTryEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sent := make(chan error, 1)
	go func() {
		channel := api.Channel{Type: api.ChannelEmail, URL: "smtp+plain://" + listener.Addr().String(), From: "a@example.test", To: []string{"b@example.test"}}
		sent <- notify.New(nil).Send(ctx, channel, failed())
	}()
	conn, err := listener.Accept()
	check(t, err)
	defer conn.Close()
	cancel()
	wantError(t, <-sent, "no answer from")
}
