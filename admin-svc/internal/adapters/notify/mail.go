package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const maxMailText = 64 << 10

func (s *Sender) mail(ctx context.Context, address url.URL, channel api.Channel, notice api.Notice) error {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(msg.From(channel.From), msg.To(channel.To...)); err != nil {
		return err
	}
	// A reader would decode "=?utf-8?q?…?=" in a job's id into any text at all.
	msg.Subject(strings.ReplaceAll(oneLine(notice.Summary), "=?", "= ?"))
	msg.SetMessageIDWithValue(notice.ID + "@hotaru.invalid")
	msg.SetDateWithValue(notice.At)
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(mail.TypeTextPlain, render(notice, func(plain string) string { return plain }, maxMailText))

	// The library heeds a context only while it dials, and leaves the connection
	// open when a greeting or a login fails. So the connection ends with ctx.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client, err := s.mailClient(ctx, &address, channel)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return text.Errorf("mail-server-unreachable", "reach the mail server: %v", err)
	}
	// A failure to quit must not send the mail again.
	defer func() { _ = session.Quit() }()
	return submit(session, msg)
}

// submit differs from the library's Send in that one address that no longer
// exists does not keep the message from the others.
func submit(session *smtp.Client, msg *mail.Msg) error {
	from, err := msg.GetSender(false)
	if err != nil {
		return err
	}
	recipients, err := msg.GetRecipients()
	if err != nil {
		return err
	}
	if err := session.Mail(from); err != nil {
		return text.Errorf("mail-sender-refused", "the sender was refused: %v", err)
	}
	var refused []error
	for _, to := range recipients {
		if err := session.Rcpt(to); isPermanent(err) {
			refused = append(refused, text.Errorf("mail-recipient-refused", "%s was refused: %v", to, err))
		} else if err != nil {
			return text.Errorf("mail-recipient-deferred", "%s cannot be reached now: %v", to, err)
		}
	}
	if len(refused) == len(recipients) {
		return joinRefusals(refused)
	}
	body, err := session.Data()
	if err != nil {
		return notSent(err)
	}
	if _, err := msg.WriteTo(body); err != nil {
		return notSent(err)
	}
	switch err := body.Close(); {
	case isPermanent(err):
		return rejected(err)
	case err != nil:
		return notSent(err)
	case len(refused) > 0:
		return &sendError{text.New("mail-partly-sent", "not every recipient has it: %v", joinRefusals(refused)), alerts.ErrPartlySent}
	}
	return nil
}

func notSent(cause error) error { return text.Errorf("mail-not-sent", "send mail: %v", cause) }

// joinRefusals is errors.Join that keeps the codes.
func joinRefusals(refused []error) (all error) {
	for _, next := range refused {
		if all != nil {
			next = text.Errorf("mail-refusals", "%v\n%v", all, next)
		}
		all = next
	}
	return all
}

func isPermanent(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code/100 == 5
}

func (s *Sender) mailClient(ctx context.Context, address *url.URL, channel api.Channel) (*mail.Client, error) {
	endpoint, err := alerts.Endpoint(address)
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{ServerName: address.Hostname(), RootCAs: s.roots, MinVersion: tls.VersionTLS12}
	dial, policy := new(net.Dialer).DialContext, mail.TLSMandatory
	switch address.Scheme {
	case "smtps":
		dial, policy = (&tls.Dialer{Config: secure}).DialContext, mail.NoTLS // There is no STARTTLS within TLS.
	case "smtp+plain":
		policy = mail.NoTLS
	}
	options := []mail.Option{
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(secure),
		mail.WithDialContextFunc(func(dialing context.Context, _, _ string) (net.Conn, error) {
			conn, err := dial(dialing, "tcp", endpoint)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if channel.EHLO != "" {
		options = append(options, mail.WithHELO(channel.EHLO))
	}
	if channel.Username != "" {
		// The library's own choice takes a connection that it did not dial for unencrypted.
		options = append(options, mail.WithUsername(channel.Username), mail.WithPassword(channel.Secret),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin,
				mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthSCRAMSHA1, mail.SMTPAuthCramMD5))
	}
	return mail.NewClient(address.Hostname(), options...)
}
