package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/httpserve"
)

const (
	// sessionCookie holds when the token expires, a tilde, and the token.
	sessionCookie = "hotaru_session"
	// refreshWithin is longer than a stream lasts, so an open page keeps its session.
	refreshWithin = 3 * streamLifetime
)

// withLogin serves what needs a login. It reads no form before it knows whose it is.
func (s *server) withLogin(handle func(*request) error) http.Handler {
	return s.serve(func(r *request) error {
		err := s.authenticate(r)
		if err == nil {
			return r.parseAndHandle(maxForm, handle)
		}
		if !fault.Is(err, fault.Unauthenticated) {
			return err
		}
		r.setCookie(sessionCookie, "", -time.Second)
		switch {
		case r.wantsStream():
			return r.startStream().send("expired", "", "")
		case r.wantsFragment():
			return fault.New(fault.Unauthenticated, "form-session-ended",
				"Your session has ended. Log in again in another tab to keep what you have typed.")
		case r.CurrentURL() == "/":
			r.redirect("/login")
		default:
			r.redirect("/login?next=" + url.QueryEscape(r.CurrentURL()))
		}
		return nil
	})
}

func (s *server) authenticate(r *request) (err error) {
	expiry, token, found := strings.Cut(r.cookie(sessionCookie), "~")
	if !found {
		return fault.New(fault.Unauthenticated, "form-no-session", "log in")
	}
	r.caller, err = s.Logins.Authenticate(r.ctx, token)
	if err != nil {
		return err
	}
	r.token = token
	if seconds, _ := strconv.ParseInt(expiry, 10, 64); time.Until(time.Unix(seconds, 0)) < refreshWithin {
		// A session at its greatest length just runs out.
		if login, err := s.Logins.Refresh(r.ctx, r.caller); err == nil {
			r.setSessionCookie(login)
		}
	}
	return nil
}

func (r *request) setSessionCookie(login api.Login) {
	r.token = login.Token
	r.setCookie(sessionCookie, fmt.Sprintf("%d~%s", login.ExpiresAt.Unix(), login.Token), time.Until(login.ExpiresAt))
}

type loginPage struct{ Username, Refusal string }

func (s *server) showLogin(r *request) error {
	return s.writePage(r, http.StatusOK, page{Template: "login", Title: r.T("Log in"), Data: loginPage{}})
}

func (s *server) login(r *request) error {
	body := api.LoginRequest{Username: strings.TrimSpace(r.http.PostForm.Get("username")), Password: r.http.PostForm.Get("password")}
	login, err := s.Logins.Login(r.ctx, body, httpserve.Peer(r.http))
	if err != nil {
		status, text := s.describeError(r, err)
		return s.writePage(r, status, page{Template: "login", Title: r.T("Log in"), Data: loginPage{body.Username, text}})
	}
	r.setSessionCookie(login)
	r.redirect(localPath(r.query.Get("next")))
	return nil
}

func (s *server) logout(r *request) error {
	r.setCookie(sessionCookie, "", -time.Second)
	r.setCookie(csrfCookie, "", -time.Second)
	r.redirect("/login")
	return nil
}
