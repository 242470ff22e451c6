//go:build unix

package manual_test

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual"
)

func TestLinksLeadToAFileAndAHeadingAndEachPageIsListed(t *testing.T) {
	pages, anchors, listed := manual.Pages(t), map[string][]string{}, map[string]bool{}
	for _, page := range pages {
		anchors[page.Path] = page.Anchors
	}
	for _, page := range pages {
		for _, link := range page.Links {
			to := harness.Must(url.Parse(link))(t)
			if to.IsAbs() {
				continue
			}
			file := page.Path
			if to.Path != "" {
				file = path.Join(path.Dir(page.Path), to.Path)
			}
			if !exists(t, file) || to.Fragment != "" && !slices.Contains(anchors[file], to.Fragment) {
				t.Errorf("%s: %s leads nowhere", page.Path, link)
			}
			listed[file] = listed[file] || path.Base(page.Path) == "README.md"
		}
	}
	for name := range anchors {
		if strings.HasPrefix(name, "docs/") && !listed[name] {
			t.Errorf("no README links to %s", name)
		}
	}
}
