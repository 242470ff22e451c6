package importers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

var kinds = []Kind{LeftOut, Lost, Changed, Stopped, Remark}

// AllNotes returns every note, the most serious first.
func (r Result) AllNotes() []Note {
	notes := append([]Note{}, r.Notes...)
	for _, d := range r.Jobs {
		for _, n := range d.Notes {
			notes = append(notes, Note{n.Kind, d.ID, n.Text})
		}
	}
	slices.SortStableFunc(notes, func(a, b Note) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return notes
}

// Merged returns AllNotes with each text once, about all that it concerns.
func (r Result) Merged() (merged []Note) {
	about := map[Note][]string{}
	for _, n := range r.AllNotes() {
		shared := Note{Kind: n.Kind, Text: n.Text}
		about[shared] = append(about[shared], n.About)
		if len(about[shared]) == 1 {
			merged = append(merged, shared)
		}
	}
	for i, n := range merged {
		merged[i].About = strings.Join(slices.Compact(about[n]), ", ")
	}
	return merged
}

// Count returns how many notes are of a kind.
func (r Result) Count(kind Kind) int {
	return len(slices.DeleteFunc(r.AllNotes(), func(n Note) bool { return n.Kind != kind }))
}

// States says how many jobs have each value of the label that ResumeCommand selects by.
func (r Result) States() string {
	counts := map[string]int{}
	for _, d := range r.Jobs {
		counts[d.state()]++
	}
	return fmt.Sprintf("%d %s, %d %s, %d %s", counts[ready], ready, counts[incomplete], incomplete, counts[stopped], stopped)
}

// ResumeCommand resumes the jobs that fired at the source and have lost nothing of their own.
func (r Result) ResumeCommand() string {
	return fmt.Sprintf("hotaru jobs resume -l %s=%s -l %s=%s", sourceLabel, r.Source, stateLabel, ready)
}

// YAML returns the job file, with the notes as comments.
func (r Result) YAML() (string, error) {
	preface := []string{
		fmt.Sprintf("Imported from %s. Applying this creates every job paused. Once they are stopped at the source, run:", r.Source),
		"  " + r.ResumeCommand(),
	}
	for _, n := range (Result{Notes: r.Notes}).AllNotes() {
		preface = append(preface, n.String())
	}
	for _, command := range r.channelCommands() {
		preface = append(preface, "  "+command+" --address smtp://HOST --from SENDER")
	}
	jobs := make([]jobfile.CommentedJob, len(r.Jobs))
	for i, d := range r.Jobs {
		jobs[i] = jobfile.CommentedJob{Job: d.Job, Comments: []string{"From " + d.Origin}}
		for _, n := range d.Notes {
			jobs[i].Comments = append(jobs[i].Comments, n.String())
		}
	}
	return jobfile.CommentedYAML(preface, jobs)
}

// File is the job file as JSON, which has no comments. Apply passes over a key that starts with x-.
type File struct {
	Jobs  []spec.Job `json:"jobs"`
	Notes []Note     `json:"x-notes"`
}

// File returns the result for encoding as JSON.
func (r Result) File() File {
	file := File{Jobs: []spec.Job{}, Notes: r.AllNotes()}
	for _, d := range r.Jobs {
		file.Jobs = append(file.Jobs, d.Job)
	}
	return file
}
