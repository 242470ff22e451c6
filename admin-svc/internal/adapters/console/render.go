package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/httpserve"
)

// page is what a template is given, with the request.
type page struct {
	*request
	Template, Title string
	Data            any
	// Refresh is how often an open page is rendered again, or zero for never.
	Refresh time.Duration
}

// WithData gives other data to a template that needs the request too.
func (p page) WithData(data any) page {
	p.Data = data
	return p
}

func templateFuncs(l *locale) template.FuncMap {
	return template.FuncMap{
		"t": l.Phrase, "plural": l.Plural, "word": l.Word, "translate": l.translate,
		"path": pathOf, "join": strings.Join, "instant": formatInstant, "number": formatCount,
		"isLink": func(text string) bool {
			return (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")) && !strings.ContainsAny(text, " \n")
		},
		"json": func(value any) (string, error) {
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false) // The template escapes it.
			encoder.SetIndent("", "  ")
			err := encoder.Encode(value)
			return text.String(), err
		},
	}
}

// formatCount writes a count with commas between its thousands.
func formatCount(count int64) string {
	if count < 1000 {
		return strconv.FormatInt(count, 10)
	}
	return fmt.Sprintf("%s,%03d", formatCount(count/1000), count%1000)
}

func (r *request) render(name string, data any) (string, error) {
	var html bytes.Buffer
	err := r.locale().templates.ExecuteTemplate(&html, name, data)
	return html.String(), err
}

func (r *request) renderContent(p page) (string, error) {
	p.request = r
	return r.render(p.Template, p)
}

// page serves a page whole, as a part, or as a stream of its content.
func (s *server) page(build func(*request) (page, error)) func(*request) error {
	return func(r *request) error {
		if r.wantsStream() {
			return s.streamPage(r, build)
		}
		p, err := build(r)
		if err != nil {
			return err
		}
		return s.writePage(r, http.StatusOK, p)
	}
}

// writePage writes nothing if it fails, so an error page can follow.
func (s *server) writePage(r *request, status int, p page) error {
	html, err := r.renderContent(p)
	if err == nil && !r.wantsFragment() {
		p.request = r
		html, err = r.render("layout", struct {
			page
			Content       template.HTML
			Assets, Flash string
		}{p, template.HTML(html), s.assets, r.takeFlash()})
	}
	if err != nil {
		return fmt.Errorf("render %s: %w", p.Template, err)
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	_, _ = r.w.Write([]byte(html)) // A user who has gone needs no answer.
	return nil
}

// describeError shows only what was written for the caller to read, and logs the rest.
func (s *server) describeError(r *request, err error) (status int, text string) {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		if r.ctx.Err() == nil {
			s.log.Error("console request failed", "route", r.http.Pattern, "error", err)
		}
		return http.StatusInternalServerError, r.T("The request failed. The cause is in the server's log.")
	}
	parts := []string{r.translate(refusal.Message, refusal.Coded)}
	for _, field := range refusal.Fields {
		parts = append(parts, field.Path+": "+r.translate(field.Cause, field.Coded))
	}
	return httpserve.StatusOf(refusal.Kind), strings.TrimSpace(strings.Join(parts, "\n"))
}

func (s *server) errorPage(r *request, err error) (int, page) {
	status, text := s.describeError(r, err)
	p := page{Template: "error", Title: r.T("That did not work"), Data: text}
	switch status {
	case http.StatusForbidden:
		p.Title = r.T("Not allowed")
	case http.StatusNotFound:
		p.Title = r.T("Not found")
	case http.StatusServiceUnavailable:
		p.Title = r.T("Hotaru cannot answer right now")
	}
	return status, p
}

func (s *server) fail(r *request, err error) {
	status, p := s.errorPage(r, err)
	if err := s.writePage(r, status, p); err != nil {
		s.log.Error("cannot show an error page", "error", err)
		http.Error(r.w, http.StatusText(status), status)
	}
}
