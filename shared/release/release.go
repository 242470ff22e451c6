// Package release names the build that is running.
package release

import (
	"regexp"
	"runtime"
	"runtime/debug"
)

// Version is the latest in the changelog, and that of the Java libraries.
const Version = "0.1.0"

// Build is what a program was made from, and for.
type Build struct {
	Version string `json:"version"`
	// Commit is empty if Go recorded none, as for a tagged module or a tree without git.
	Commit string `json:"commit,omitempty"`
	// Modified says that the tree had changes beyond the commit.
	Modified bool   `json:"modified,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// pseudoVersion is how Go names a commit that has no tag.
var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`)

// Running describes this program.
func Running() Build {
	build := Build{Version: Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return build
	}
	// go install builds from a copy without git, so there only the module's version has the commit.
	if match := pseudoVersion.FindStringSubmatch(info.Main.Version); match != nil {
		build.Commit = match[1]
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			build.Commit = setting.Value
		case "vcs.modified":
			build.Modified = setting.Value == "true"
		}
	}
	return build
}
