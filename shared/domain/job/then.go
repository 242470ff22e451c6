package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
)

const (
	maxFollowUps = 32
	// MaxChain is how many executions may follow one another.
	MaxChain = 100
)

func (c *checker) then(doc spec.Then) *spec.Then {
	if len(doc.Success)+len(doc.Failure) == 0 {
		return nil
	}
	c.followUps("then.success", doc.Success)
	c.followUps("then.failure", doc.Failure)
	return &doc
}

func (c *checker) followUps(path string, ids []string) {
	if !c.withinLimit(path, len(ids), maxFollowUps) {
		return
	}
	for i, id := range ids {
		at := fmt.Sprintf("%s[%d]", path, i)
		c.pathName(at, id)
		if slices.Index(ids, id) < i {
			c.Add(at, "job-follow-up-repeated", "%.64q is listed twice", id)
		}
	}
}

// FollowUps returns the ids of all the jobs that may follow doc.
func FollowUps(doc spec.Job) []string { return slices.Concat(doc.Then.Success, doc.Then.Failure) }

// Graph maps a job's id to those of its follow-ups.
type Graph map[string][]string

// Cycle returns a path from one of the jobs to a job that is on the path twice,
// or nil if there is none.
func (g Graph) Cycle(from []string) []string {
	var path []string
	onPath, cleared := map[string]bool{}, map[string]bool{}
	var loops func(id string) bool
	loops = func(id string) bool {
		if cleared[id] {
			return false
		}
		path = append(path, id)
		if onPath[id] {
			return true
		}
		onPath[id] = true
		if slices.ContainsFunc(g[id], loops) {
			return true
		}
		path, cleared[id] = path[:len(path)-1], true
		return false
	}
	if slices.ContainsFunc(from, loops) {
		return path
	}
	return nil
}

// EncodeAllowedGroups returns the stored form of the groups in which a job's author may trigger jobs. No groups
// means all. They are checked when a follow-up runs, since by then its id may belong to a job of another group.
func EncodeAllowedGroups(groups []string) string { return strings.Join(groups, "/") }

// AllowsGroup reports whether allowed, which is from EncodeAllowedGroups, includes the group.
func AllowsGroup(allowed, group string) bool {
	return allowed == "" || slices.Contains(strings.Split(allowed, "/"), group)
}
