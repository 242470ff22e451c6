// Package importers has what the imports from other schedulers share: a draft of each
// job with notes on what did not carry over, and the checks that make drafts a valid file.
// It is pure. Each source has a package below it, which keeps reading apart from translating.
package importers

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// MaxJobs bounds one import.
const MaxJobs = 50_000

// Kind says how much a note matters.
type Kind string

// The kinds, from the most serious.
const (
	// LeftOut is a job that is not in the file.
	LeftOut Kind = "left out"
	// Lost is a setting that is not in the file.
	Lost Kind = "lost"
	// Changed is a setting that is in the file, and behaves differently.
	Changed Kind = "changed"
	// Stopped is a job that did not fire at the source.
	Stopped Kind = "stopped"
	// Remark is anything else to know or do.
	Remark Kind = "note"
)

// Note is one thing for the reviewer to know.
type Note struct {
	Kind Kind `json:"kind"`
	// About is the id of a job in the file, a place in the source, or empty for the whole import.
	About string `json:"about,omitempty"`
	Text  string `json:"text"`
}

func (n Note) String() string {
	if n.About == "" {
		return fmt.Sprintf("%s: %s", n.Kind, n.Text)
	}
	return fmt.Sprintf("%s: %s: %s", n.Kind, n.About, n.Text)
}

// Translation is what a source's package makes of it.
type Translation struct {
	Drafts []*Draft
	Notes  []Note
}

// Note records something that concerns no job in the file.
func (t *Translation) Note(kind Kind, about, format string, args ...any) {
	t.Notes = append(t.Notes, Note{kind, about, fmt.Sprintf(format, args...)})
}

// Draft is a job that has not been checked yet.
type Draft struct {
	spec.Job
	// Origin says where in the source it is.
	Origin string
	// Mail has the addresses to tell of its troubles, as they were written.
	Mail    []string
	Notes   []Note
	stopped bool
}

// Note records something about the job.
func (d *Draft) Note(kind Kind, format string, args ...any) {
	d.Notes = append(d.Notes, Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// MarkStopped marks a job that should not be resumed with the others.
func (d *Draft) MarkStopped(how string) {
	d.stopped = true
	d.Note(Stopped, "%s; leave it paused", how)
}

// SetLabel sets one of the job's labels.
func (d *Draft) SetLabel(name, value string) {
	if d.Labels == nil {
		d.Labels = map[string]string{}
	}
	d.Labels[name] = value
}

// Seconds returns a setting as a duration that a job may have, and none unless it is positive.
func (d *Draft) Seconds(setting string, seconds int64) spec.Duration {
	const limit = 366 * 24 * 60 * 60
	if seconds <= 0 {
		return ""
	}
	if seconds > limit {
		d.Note(Changed, "%s is cut from %d seconds to 366 days", setting, seconds)
	}
	return spec.DurationOf(time.Duration(min(seconds, limit)) * time.Second)
}

// Attempts returns the attempts that allow for so many retries, up to limit.
func (d *Draft) Attempts(retries int64, limit int) int {
	limit = min(limit, job.MaxAttempts)
	if retries >= int64(limit) {
		d.Note(Changed, "%d retries are cut to %d", retries, limit-1)
		return limit
	}
	return int(max(retries, 0)) + 1
}

// Slug keeps the letters, digits, dots and underscores of text, up to limit of them, and puts dashes between.
func Slug(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_' })
	return strings.Trim(fmt.Sprintf("%.*s", limit, strings.Join(words, "-")), ".-")
}

// Digest tells apart texts with the same Slug. It is part of ids, so it never changes.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:4])
}
