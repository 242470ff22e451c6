package alerts

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// groupsIn returns the names in one entry of a channel's groups, where people also type a list: "billing, orders".
func groupsIn(entry string) []string {
	return strings.FieldsFunc(entry, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;，；、", r) })
}

// subscribesToGroup also compares each entry whole, since a group's name may have a comma.
func (c Channel) subscribesToGroup(groups []string) bool {
	matches := func(name string) bool { return name == api.All || slices.Contains(groups, name) }
	return len(c.Groups) == 0 || slices.ContainsFunc(c.Groups, func(entry string) bool {
		return matches(entry) || slices.ContainsFunc(groupsIn(entry), matches)
	})
}

func checkGroups(faults *fault.Fields, entries []string) {
	for i, entry := range entries {
		path, names := fmt.Sprintf("groups[%d]", i), groupsIn(entry)
		malformed := slices.ContainsFunc(names, func(name string) bool { return job.CheckName("", name) != nil })
		switch {
		case len(names) == 0 || !isLine(entry) || malformed:
			faults.Add(path, "channel-group-malformed", "is not the name of a group")
		case slices.ContainsFunc(names, func(name string) bool { return name != api.All && strings.Contains(name, "*") }):
			faults.Add(path, "channel-group-is-pattern", "takes no pattern; name each group, or write * for all")
		}
	}
}
