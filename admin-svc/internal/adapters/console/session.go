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
	refreshWithin = 3 * streamLife
)

// guarded serves what needs a login. It reads no form before it knows whose it is.
func (s *server) guarded(handle func(*visit) error) http.Handler {
	return s.serve(func(v *visit) error {
		if err := s.authenticate(v); err == nil {
			return v.readAnd(maxForm, handle)
		} else if !fault.Is(err, fault.Unauthenticated) {
			return err
		}
		v.setCookie(sessionCookie, "", -time.Second)
		switch {
		case v.wantsStream():
			return v.startStream().send("expired", "", "")
		case v.inDialog():
			return fault.New(fault.Unauthenticated, "%s", v.T("Your session has ended. Log in again in another tab to keep what you have typed."))
		case v.Here() == "/":
			v.redirect("/login")
		default:
			v.redirect("/login?next=" + url.QueryEscape(v.Here()))
		}
		return nil
	})
}

func (s *server) authenticate(v *visit) (err error) {
	expiry, token, found := strings.Cut(v.cookie(sessionCookie), "~")
	if !found {
		return fault.New(fault.Unauthenticated, "log in")
	}
	v.caller, err = s.Logins.Authenticate(v.ctx, token)
	if err != nil {
		return err
	}
	v.token = token
	if seconds, _ := strconv.ParseInt(expiry, 10, 64); time.Until(time.Unix(seconds, 0)) < refreshWithin {
		// A session at its greatest length just runs out.
		if login, err := s.Logins.Refresh(v.ctx, v.caller); err == nil {
			v.keepSession(login)
		}
	}
	return nil
}

func (v *visit) keepSession(login api.Login) {
	v.token = login.Token
	v.setCookie(sessionCookie, fmt.Sprintf("%d~%s", login.ExpiresAt.Unix(), login.Token), time.Until(login.ExpiresAt))
}

type loginPage struct{ Username, Refusal string }

func (s *server) showLogin(v *visit) error {
	return s.show(v, http.StatusOK, page{Template: "login", Title: v.T("Log in"), Data: loginPage{}})
}

func (s *server) login(v *visit) error {
	request := api.LoginRequest{Username: strings.TrimSpace(v.r.PostForm.Get("username")), Password: v.r.PostForm.Get("password")}
	login, err := s.Logins.Login(v.ctx, request, httpserve.Peer(v.r))
	if err != nil {
		status, text := s.explain(v, err)
		return s.show(v, status, page{Template: "login", Title: v.T("Log in"), Data: loginPage{request.Username, text}})
	}
	v.keepSession(login)
	v.redirect(localPath(v.query.Get("next")))
	return nil
}

func (s *server) logout(v *visit) error {
	v.setCookie(sessionCookie, "", -time.Second)
	v.setCookie(csrfCookie, "", -time.Second)
	v.redirect("/login")
	return nil
}
