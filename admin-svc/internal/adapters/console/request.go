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
	// maxOpenForm is small because anyone may send one.
	maxOpenForm = 64 << 10
)

// serve gives every visitor a CSRF cookie, and shows an error as a page.
func (s *server) serve(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := newVisit(w, r, s.Zones.Current)
		v.csrf = v.cookie(csrfCookie)
		if v.csrf == "" {
			v.csrf = rand.Text()
			v.setCookie(csrfCookie, v.csrf, 0)
		}
		if err := handle(v); err != nil {
			s.fail(v, err)
		}
	})
}

// open serves what needs no login.
func (s *server) open(handle func(*visit) error) http.Handler {
	return s.serve(func(v *visit) error { return v.readAnd(maxOpenForm, handle) })
}

// readAnd handles a request that is sound, and whose form has at most limit bytes.
func (v *visit) readAnd(limit int64, handle func(*visit) error) error {
	if err := v.readForm(limit); err != nil {
		return err
	}
	// PostgreSQL would fail on such a byte, and on its way to the scheduler it would turn into another text.
	if !utf8.ValidString(v.id()) || !isUTF8(v.query) || !isUTF8(v.r.PostForm) {
		return fault.New(fault.Invalid, "%s", v.T("The address or the form is not UTF-8."))
	}
	return handle(v)
}

// readForm requires anything but a GET to repeat the CSRF cookie.
func (v *visit) readForm(limit int64) error {
	if v.r.Method == http.MethodGet || v.r.Method == http.MethodHead {
		return nil
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	switch err := v.r.ParseForm(); {
	case errors.As(err, new(*http.MaxBytesError)):
		return fault.New(fault.Invalid, "%s", v.T("The form is larger than %s KiB.", grouped(limit>>10)))
	case errors.As(err, new(*fault.Error)):
		return err
	case err != nil:
		return fault.New(fault.Invalid, "%s", v.T("The form cannot be read: %v", err))
	case subtle.ConstantTimeCompare([]byte(v.r.PostForm.Get("csrf")), []byte(v.csrf)) != 1:
		return fault.New(fault.Forbidden, "%s", v.T("This form is out of date. Reload the page, and try again."))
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
