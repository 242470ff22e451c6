package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// input is a form as it was sent. What cannot be read is gathered in faults.
type input struct {
	*request
	fields          []field
	values, initial url.Values
	faults          fault.Fields
}

// lineFeeds undoes what browsers do to the line ends of a form.
var lineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// stripLineBreaks does to a text what browsers do in a field of one line.
var stripLineBreaks = strings.NewReplacer("\r", "", "\n", "").Replace

// keepLineEnds returns a stored text if sent is that text as a browser returns it, so that
// saving a form does not change the line ends of what nobody has touched.
func keepLineEnds(sent, stored string) string {
	sent = lineFeeds.Replace(sent)
	if sent == lineFeeds.Replace(stored) {
		return stored
	}
	return sent
}

// text drops the spaces that come with pasting.
func (in *input) text(name string) string {
	if sent := in.values.Get(name); stripLineBreaks(sent) != stripLineBreaks(in.initial.Get(name)) {
		return strings.TrimSpace(sent)
	}
	return in.initial.Get(name)
}

func (in *input) verbatim(name string) string {
	return keepLineEnds(in.values.Get(name), in.initial.Get(name))
}

func (in *input) checked(name string) bool { return in.values.Get(name) != "" }

func (in *input) list(name string) (entries []string) {
	for line := range strings.Lines(in.values.Get(name)) {
		line = strings.TrimSpace(line)
		if line != "" {
			entries = append(entries, line)
		}
	}
	return entries
}

func (in *input) pairs(name string) map[string]string {
	stored, entries := map[string]pair{}, map[string]string{}
	for _, p := range pairsOf(in.initial, name) {
		stored[stripLineBreaks(p.Name)] = p
	}
	for _, p := range pairsOf(in.values, name) {
		before := stored[stripLineBreaks(p.Name)]
		p.Name = cmp.Or(before.Name, strings.TrimSpace(p.Name))
		if _, twice := entries[p.Name]; twice {
			in.faults.Add(name, "form-name-repeated", "%.64q is there twice.", p.Name)
		} else if p.Name == "" {
			in.faults.Add(name, "form-value-unnamed", "The value %.64q has no name.", p.Value)
		}
		entries[p.Name] = keepLineEnds(p.Value, before.Value)
	}
	return entries
}

// time reads a field in the zone that its label named, whatever the user has chosen since.
func (in *input) time(name string) time.Time {
	if in.text(name) == "" {
		return time.Time{}
	}
	zone, err := in.zoneData().Load(in.values.Get(name + ":zone"))
	if err != nil {
		zone = in.fields[slices.IndexFunc(in.fields, func(f field) bool { return f.Name == name })].Zone
	}
	t, err := parseTime(in.text(name), zone)
	in.faults.Nest(name, err)
	return t
}
