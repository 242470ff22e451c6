package console

import (
	"context"
	"encoding/base64"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

const (
	pageSize    = 50
	flashCookie = "hotaru_flash"
)

// visit is one request. Templates may use its exported methods.
type visit struct {
	preferences
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	query  url.Values
	caller app.Caller
	// token is the session's, and is empty before a login.
	token string
	csrf  string
	// zoneData is asked each time, since a live page lasts.
	zoneData func() *tzdb.Data
}

func newVisit(w http.ResponseWriter, r *http.Request, zoneData func() *tzdb.Data) *visit {
	v := &visit{ctx: r.Context(), w: w, r: r, query: r.URL.Query(), zoneData: zoneData}
	v.preferences = v.readPreferences()
	return v
}

func (v *visit) id() string { return v.r.PathValue("id") }

// inDialog reports whether a script asks, for a part of a page.
func (v *visit) inDialog() bool { return v.r.Header.Get("Hotaru-Part") != "" }

func (v *visit) wantsStream() bool { return v.r.Header.Get("Accept") == "text/event-stream" }

func (v *visit) paging() control.Paging {
	return control.Paging{Limit: pageSize, After: v.query.Get("after")}
}

// whole is for lists that are short as a rule.
func (v *visit) whole() control.Paging {
	return control.Paging{Limit: control.MaxPageSize, After: v.query.Get("after")}
}

// unpaged is for a list that is read whole in any case, and of which nothing may be missed.
var unpaged = control.Paging{Limit: math.MaxInt}

// outOfScope reports whether the group filter names none of the caller's groups. It does
// while it is being typed, which is no attempt to read what is another's.
func (v *visit) outOfScope() bool {
	return v.Query("group") != "" && !v.May(app.Read, v.Query("group")) && v.MaySomewhere(app.Read)
}

// require refuses, and audits, the form of an action that the caller could not carry out.
func (v *visit) require(permission app.Permission, act app.Act) error {
	err := v.caller.Require(permission, act.Group)
	act.Reason = v.r.PostForm.Get("reason")
	v.caller.Audit(v.ctx, &act, &err)
	return err
}

func (v *visit) administer(action, subject string) error {
	return v.require(app.Administer, app.Act{Action: action, Subject: subject})
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie with a life of zero lasts as long as the browser runs, and with a negative one deletes.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		// Lax, so that a link in an alert opens its page.
		SameSite: http.SameSiteLaxMode,
		Secure:   v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// flash leaves a message for the next page.
func (v *visit) flash(message string) {
	const fitsCookie = 700
	runes := []rune(message)
	v.setCookie(flashCookie, base64.RawURLEncoding.EncodeToString([]byte(string(runes[:min(len(runes), fitsCookie)]))), time.Minute)
}

func (v *visit) takeFlash() string {
	message, _ := base64.RawURLEncoding.DecodeString(v.cookie(flashCookie))
	if len(message) > 0 {
		v.setCookie(flashCookie, "", -time.Second)
	}
	return string(message)
}

// redirect tells a script where to go, since it would follow a 303 without leaving its page.
func (v *visit) redirect(to string) {
	v.w.Header().Set("Location", to)
	if v.inDialog() {
		v.w.WriteHeader(http.StatusNoContent)
	} else {
		v.w.WriteHeader(http.StatusSeeOther)
	}
}

// localPath returns a path of the console as it is, and anything that could lead elsewhere as the overview's.
func localPath(to string) string {
	if _, err := url.Parse(to); err != nil || !strings.HasPrefix(to, "/") || strings.HasPrefix(to, "//") || strings.Contains(to, `\`) {
		return "/"
	}
	return to
}

// pathOf appends segments to a path, each percent-encoded.
func pathOf(path string, segments ...string) string {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// CSRF is what each form has to send back.
func (v *visit) CSRF() string { return v.csrf }

// Me has no name before a login.
func (v *visit) Me() api.User { return v.caller.Me() }

// May reports whether the caller has a permission in a group.
func (v *visit) May(permission app.Permission, group string) bool {
	return v.caller.May(permission, group)
}

// MaySomewhere reports whether the caller has a permission in any group.
func (v *visit) MaySomewhere(permission app.Permission) bool {
	return v.caller.RequireSomewhere(permission) == nil
}

// IsAdmin reports whether the caller administers all groups.
func (v *visit) IsAdmin() bool { return v.caller.May(app.Administer, app.AllGroups) }

// Here is the path and query of the page.
func (v *visit) Here() string { return v.r.URL.RequestURI() }

// Under reports whether the page's path starts with any of these.
func (v *visit) Under(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(v.r.URL.Path, prefix) {
			return true
		}
	}
	return false
}

// IsAt reports whether the page has this path.
func (v *visit) IsAt(path string) bool { return v.r.URL.Path == path }

// Query returns a value of the page's query.
func (v *visit) Query(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// With returns the link to this page with one value of its query changed, from the top of its list.
func (v *visit) With(name, value string) string {
	query := v.r.URL.Query()
	query.Del("after")
	query.Del(name)
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(v.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}
