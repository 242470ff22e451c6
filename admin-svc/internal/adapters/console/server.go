// Package console serves the web console. Its pages are rendered here, from the
// use cases that the API has, so roles and the audit log are the same for both.
//
// It decides only how things are shown: every rule is in a use case. A page is a function that returns
// a page, and an action one that returns a form; server.go lists both. Every POST carries a CSRF token.
package console

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/admin-svc/internal/app/quota"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed static templates
var files embed.FS

// UseCases is what the console shows and does.
type UseCases struct {
	Logins     identity.Logins
	Users      identity.Users
	Tokens     identity.Tokens
	Keys       identity.Keys
	Audit      audit.Log
	Jobs       jobs.Service
	Executions jobs.Executions
	Bulk       jobs.Bulk
	Calendars  jobs.Calendars
	Zones      *cluster.Zones
	Cluster    cluster.Service
	Doctor     cluster.Doctor
	Alerts     *alerts.Service
}

type server struct {
	UseCases
	log *slog.Logger
	// stopping ends the streams, which would otherwise hold up a shutdown.
	stopping <-chan struct{}
	streams  *quota.Quota[string]
	// assets is the path of the static files. It changes with them, so browsers may keep them for good.
	assets string
}

// New returns the console's handler. Its streams end with ctx.
func New(ctx context.Context, useCases UseCases, log *slog.Logger) http.Handler {
	static, _ := fs.Sub(files, "static") // It is embedded.
	s := &server{
		UseCases: useCases, log: log, stopping: ctx.Done(),
		streams: quota.New[string](maxStreams, streamsPerUser), assets: "/static/" + fingerprint(static),
	}
	mux, assets := http.NewServeMux(), http.StripPrefix(s.assets, http.FileServerFS(static))
	mux.HandleFunc("GET "+s.assets+"/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		assets.ServeHTTP(w, r)
	})
	mux.Handle("GET /login", s.withoutLogin(s.showLogin))
	mux.Handle("POST /login", s.withoutLogin(s.login))
	mux.Handle("POST /logout", s.withoutLogin(s.logout))
	mux.Handle("POST /preferences", s.withoutLogin(s.setPreferences))
	mux.Handle("POST /preview", s.withLogin(s.page(s.previewSchedule)))
	mux.Handle("GET /executions/{id}/logs", s.withLogin(s.logs))
	for path, build := range s.pages() {
		mux.Handle("GET "+path, s.withLogin(s.page(build)))
	}
	for path, build := range s.forms() {
		mux.Handle("GET "+path, s.withLogin(s.form(build)))
		mux.Handle("POST "+path, s.withLogin(s.form(build)))
	}
	mux.Handle("/", s.withLogin(func(*request) error { return noSuchPage() }))

	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		sameOrigin.ServeHTTP(w, r)
	})
}

func (s *server) pages() map[string]func(*request) (page, error) {
	return map[string]func(*request) (page, error){
		"/{$}":                s.overview,
		"/jobs":               s.jobs,
		"/jobs/{id}":          s.job,
		"/jobs/{id}/why":      s.why,
		"/jobs/{id}/versions": s.versions,
		"/executions":         s.executions,
		"/executions/{id}":    s.execution,
		"/executors":          s.executors,
		"/cluster":            s.cluster,
		"/settings":           s.account,
		"/settings/users":     s.users,
		"/settings/keys":      s.keys,
		"/settings/calendars": s.calendars,
		"/settings/channels":  s.channels,
		"/settings/audit":     s.audit,
	}
}

func (s *server) forms() map[string]func(*request) (*form, error) {
	return map[string]func(*request) (*form, error){
		"/new-job":                    s.newJob,
		"/jobs/{id}/edit":             s.editJob,
		"/jobs/{id}/trigger":          s.triggerJob,
		"/jobs/{id}/backfill":         s.backfillJob,
		"/jobs/{id}/pause":            s.pauseJob,
		"/jobs/{id}/resume":           s.resumeJob,
		"/jobs/{id}/rollback":         s.rollbackJob,
		"/jobs/{id}/delete":           s.deleteJob,
		"/bulk/{id}":                  s.bulk,
		"/executions/{id}/cancel":     s.cancelExecution,
		"/executions/{id}/retry":      s.retryExecution,
		"/executors/cordon":           s.cordon(true),
		"/executors/uncordon":         s.cordon(false),
		"/cluster/drain":              s.drain(true),
		"/cluster/undrain":            s.drain(false),
		"/cluster/confirm-clock":      s.confirmClock,
		"/cluster/release":            s.releaseFiring,
		"/settings/password":          s.changePassword,
		"/settings/tokens/new":        s.createToken,
		"/settings/tokens/revoke":     s.revokeToken,
		"/settings/users/new":         s.createUser,
		"/settings/users/roles":       s.setRoles,
		"/settings/users/password":    s.resetPassword,
		"/settings/users/disable":     s.setDisabled(true),
		"/settings/users/enable":      s.setDisabled(false),
		"/settings/users/delete":      s.deleteUser,
		"/settings/keys/new":          s.createKey,
		"/settings/keys/rotate":       s.rotateKey,
		"/settings/keys/revoke":       s.revokeKey,
		"/settings/calendars/edit":    s.editCalendar,
		"/settings/calendars/delete":  s.deleteCalendar,
		"/settings/channels/edit":     s.editChannel,
		"/settings/channels/test":     s.testChannel,
		"/settings/channels/delete":   s.deleteChannel,
		"/settings/channels/allow":    s.allowHost,
		"/settings/channels/disallow": s.disallowHost,
	}
}

func noSuchPage() error { return fault.New(fault.NotFound, "page-not-found", "There is no such page.") }

func fingerprint(folder fs.FS) string {
	hash := sha256.New()
	entries, _ := fs.ReadDir(folder, ".")
	for _, entry := range entries {
		data, _ := fs.ReadFile(folder, entry.Name())
		hash.Write(data)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}
