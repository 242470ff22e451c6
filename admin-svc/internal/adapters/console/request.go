package console

import (
	"context"
	"encoding/base64"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

const (
	pageSize    = 50
	flashCookie = "hotaru_flash"
)

// request is one HTTP request, with its caller and preferences. Templates may use its exported methods.
type request struct {
	preferences
	ctx    context.Context
	w      http.ResponseWriter
	http   *http.Request
	query  url.Values
	caller identity.Caller
	// token is the session's, and is empty before a login.
	token string
	csrf  string
	// zoneData is asked each time, since a live page lasts.
	zoneData func() *tzdb.Data
}

func newRequest(w http.ResponseWriter, raw *http.Request, zoneData func() *tzdb.Data) *request {
	r := &request{ctx: raw.Context(), w: w, http: raw, query: raw.URL.Query(), zoneData: zoneData}
	r.preferences = r.readPreferences()
	return r
}

func (r *request) id() string { return r.http.PathValue("id") }

// wantsFragment reports whether a script asks for the content alone, without the layout.
func (r *request) wantsFragment() bool { return r.http.Header.Get("Hotaru-Part") != "" }

func (r *request) wantsStream() bool { return r.http.Header.Get("Accept") == "text/event-stream" }

func (r *request) paging() control.Paging {
	return control.Paging{Limit: pageSize, After: r.query.Get("after")}
}

// largePaging is for lists that usually fit on one page.
func (r *request) largePaging() control.Paging {
	return control.Paging{Limit: control.MaxPageSize, After: r.query.Get("after")}
}

// unpaged is for a list that is read whole in any case, and of which nothing may be missed.
var unpaged = control.Paging{Limit: math.MaxInt}

// filtersOnUnreadableGroup reports whether the group filter names none of the caller's groups. That
// happens while the name is being typed, so the page shows an empty list, and no refusal is audited.
func (r *request) filtersOnUnreadableGroup() bool {
	return r.Query("group") != "" && !r.May(identity.Read, r.Query("group")) && r.MayInSomeGroup(identity.Read)
}

// require refuses, and audits, the form of an action that the caller could not carry out.
func (r *request) require(permission identity.Permission, action audit.Action) error {
	err := r.caller.Require(permission, action.Group)
	action.Reason = r.http.PostForm.Get("reason")
	r.caller.AuditRefusal(r.ctx, &action, &err)
	return err
}

func (r *request) requireAdmin(actionName, subject string) error {
	return r.require(identity.Administer, audit.Action{Name: actionName, Subject: subject})
}

func (r *request) cookie(name string) string {
	cookie, err := r.http.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie with a life of zero lasts as long as the browser runs, and with a negative one deletes.
func (r *request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		// Lax, so that a link in an alert opens its page.
		SameSite: http.SameSiteLaxMode,
		Secure:   r.http.TLS != nil || r.http.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// setFlash leaves a message for the next page.
func (r *request) setFlash(message string) {
	const fitsCookie = 700
	runes := []rune(message)
	r.setCookie(flashCookie, base64.RawURLEncoding.EncodeToString([]byte(string(runes[:min(len(runes), fitsCookie)]))), time.Minute)
}

func (r *request) takeFlash() string {
	message, _ := base64.RawURLEncoding.DecodeString(r.cookie(flashCookie))
	if len(message) > 0 {
		r.setCookie(flashCookie, "", -time.Second)
	}
	return string(message)
}

// redirect tells a script where to go, since it would follow a 303 without leaving its page.
func (r *request) redirect(to string) {
	r.w.Header().Set("Location", to)
	if r.wantsFragment() {
		r.w.WriteHeader(http.StatusNoContent)
	} else {
		r.w.WriteHeader(http.StatusSeeOther)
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
func (r *request) CSRF() string { return r.csrf }

// Me has no name before a login.
func (r *request) Me() api.User { return r.caller.User() }

// May reports whether the caller has a permission in a group.
func (r *request) May(permission identity.Permission, group string) bool {
	return r.caller.May(permission, group)
}

// MayInSomeGroup reports whether the caller has a permission in any group.
func (r *request) MayInSomeGroup(permission identity.Permission) bool {
	return r.caller.RequireInSomeGroup(permission) == nil
}

// IsAdmin reports whether the caller administers all groups.
func (r *request) IsAdmin() bool { return r.caller.May(identity.Administer, identity.AllGroups) }

// CurrentURL is the path and query of the page.
func (r *request) CurrentURL() string { return r.http.URL.RequestURI() }

// PathHasPrefix reports whether the page's path starts with any of these.
func (r *request) PathHasPrefix(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(r.http.URL.Path, prefix) {
			return true
		}
	}
	return false
}

// PathIs reports whether the page has this path.
func (r *request) PathIs(path string) bool { return r.http.URL.Path == path }

// Query returns a value of the page's query.
func (r *request) Query(name string) string { return strings.TrimSpace(r.query.Get(name)) }

// LinkWith returns the link to this page with one value of its query changed, from the top of its list.
func (r *request) LinkWith(name, value string) string {
	query := r.http.URL.Query()
	query.Del("after")
	query.Del(name)
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(r.http.URL.EscapedPath()+"?"+query.Encode(), "?")
}
