package notify_test

import (
	"crypto/tls"
	"encoding/base64"
	"net"
	"net/textproto"
	"strings"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/notify"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/testserver"
)

// mailServer speaks enough SMTP to take a letter.
type mailServer struct {
	// scheme says whether it offers STARTTLS, speaks only TLS, or has neither.
	scheme string
	// mechanism is PLAIN or LOGIN, if it offers a login.
	mechanism string
	// replies replace the usual one to a line. "." is the end of a letter, and an empty reply hangs up.
	replies map[string]string

	tls *tls.Config
	// sessions gets each connection's record when it ends.
	sessions chan mailSession
	// greeting is the name in the latest EHLO. Read it after its session.
	greeting string
}

type mailSession struct {
	encrypted           bool
	login, from, letter string
	to                  []string
}

// start returns a sender that trusts the server, and a channel that leads to it.
func (s *mailServer) start(t *testing.T) (*notify.Sender, api.Channel) {
	certificates := testserver.NewCertificates(t)
	pair, err := tls.LoadX509KeyPair(certificates.ServerCert, certificates.ServerKey)
	check(t, err)
	s.tls, s.sessions = &tls.Config{Certificates: []tls.Certificate{pair}}, make(chan mailSession, 8)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.sessions <- s.converse(conn)
			conn.Close()
		}
	})
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	channel := api.Channel{
		Type: api.ChannelEmail, URL: s.scheme + "://" + listener.Addr().String(),
		From: "Hotaru <hotaru@example.test>", To: []string{"ann@example.test", "值班 <ops@example.test>"},
	}
	if s.mechanism != "" {
		channel.Username, channel.Secret = "hotaru", secret
	}
	return notify.New(certificates.ClientTLS(t).RootCAs), channel
}

func (s *mailServer) converse(conn net.Conn) (session mailSession) {
	text := textproto.NewConn(conn)
	encrypt := func() { text, session.encrypted = textproto.NewConn(tls.Server(conn, s.tls)), true }
	// A broken connection shows in the next read.
	say := func(reply string) { _ = text.PrintfLine("%s", reply) }
	decode := func(encoded string) string {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		return string(decoded)
	}
	ask := func(question string) string {
		say("334 " + base64.StdEncoding.EncodeToString([]byte(question)))
		line, _ := text.ReadLine()
		return decode(line)
	}
	if s.scheme == "smtps" {
		encrypt()
	}
	say("220 ready")
	for line, err := text.ReadLine(); err == nil; line, err = text.ReadLine() {
		if line == "DATA" {
			say("354 go on")
			msg, _ := text.ReadDotBytes()
			line, session.letter = ".", string(msg)
		}
		if reply, replaced := s.replies[line]; replaced {
			if reply == "" {
				break
			}
			say(reply)
			continue
		}
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "EHLO":
			s.greeting = rest
			say("250-hello")
			if s.scheme == "smtp" && !session.encrypted {
				say("250-STARTTLS")
			}
			if s.mechanism != "" {
				say("250-AUTH " + s.mechanism)
			}
			say("250 HELP")
		case "STARTTLS":
			say("220 go on")
			encrypt()
		case "AUTH":
			if encoded, plain := strings.CutPrefix(rest, "PLAIN "); plain {
				session.login = decode(encoded)
			} else {
				session.login = "\x00" + ask("Username:") + "\x00" + ask("Password:")
			}
			if session.login == "\x00hotaru\x00"+secret {
				say("235 welcome")
			} else {
				say("535 not accepted: " + rest)
			}
		case "MAIL":
			session.from = strings.TrimPrefix(rest, "FROM:")
			say("250 ok")
		case "RCPT":
			session.to = append(session.to, strings.TrimPrefix(rest, "TO:"))
			say("250 ok")
		case "QUIT":
			say("221 bye")
		default:
			say("250 ok")
		}
	}
	return session
}
