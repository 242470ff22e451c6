package console

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	csrfCookie = "hotaru_csrf"
	// maxForm has room for a job whose script and parameters are at their limits, percent-encoded.
	maxForm = 1 << 20
	// maxAnonymousForm is small because anyone may send one.
	maxAnonymousForm = 64 << 10
)

// serve gives every user a CSRF cookie, and shows an error as a page.
func (s *server) serve(handle func(*request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := newRequest(w, raw, s.Zones.Current)
		r.csrf = r.cookie(csrfCookie)
		if r.csrf == "" {
			r.csrf = rand.Text()
			r.setCookie(csrfCookie, r.csrf, 0)
		}
		if err := handle(r); err != nil {
			s.fail(r, err)
		}
	})
}

// withoutLogin serves what needs no login.
func (s *server) withoutLogin(handle func(*request) error) http.Handler {
	return s.serve(func(r *request) error { return r.parseAndHandle(maxAnonymousForm, handle) })
}

// parseAndHandle calls handle if the request is well formed, and its form has at most limit bytes.
func (r *request) parseAndHandle(limit int64, handle func(*request) error) error {
	if err := r.readForm(limit); err != nil {
		return err
	}
	// PostgreSQL would fail on such a byte, and on its way to the scheduler it would turn into another text.
	if !utf8.ValidString(r.id()) || !isUTF8(r.query) || !isUTF8(r.http.PostForm) {
		return fault.New(fault.Invalid, "form-not-utf8", "The address or the form is not UTF-8.")
	}
	return handle(r)
}

// readForm requires anything but a GET to repeat the CSRF cookie.
func (r *request) readForm(limit int64) error {
	if r.http.Method == http.MethodGet || r.http.Method == http.MethodHead {
		return nil
	}
	r.http.Body = http.MaxBytesReader(r.w, r.http.Body, limit)
	switch err := r.http.ParseForm(); {
	case errors.As(err, new(*http.MaxBytesError)):
		return fault.New(fault.Invalid, "form-too-large", "The form is larger than %s KiB.", formatCount(limit>>10))
	case errors.As(err, new(*fault.Error)):
		return err
	case err != nil:
		return fault.New(fault.Invalid, "form-unreadable", "The form cannot be read: %v", err)
	case subtle.ConstantTimeCompare([]byte(r.http.PostForm.Get("csrf")), []byte(r.csrf)) != 1:
		return fault.New(fault.Forbidden, "form-csrf-wrong", "This form is out of date. Reload the page, and try again.")
	default:
		return nil
	}
}

func isUTF8(values url.Values) bool {
	for _, texts := range values {
		if slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }) {
			return false
		}
	}
	return true
}
