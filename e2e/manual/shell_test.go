//go:build unix

package manual_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/manual"
)

// chineseInstallCommand has the same commands as manual.InstallCommand, which e2e/install runs.
const chineseInstallCommand = "docs/README.zh.md#安装"

func TestEachPagesCommandsRunInOrder(t *testing.T) {
	t.Parallel()
	for _, page := range manual.Pages(t) {
		blocks := slices.DeleteFunc(toCheck(t, page, "sh", ""), func(block manual.Block) bool {
			return block.Language == "" && !strings.HasPrefix(block.Text, "$ ") ||
				slices.Contains([]string{manual.InstallCommand, chineseInstallCommand, manual.InstallArchive}, block.Section)
		})
		if len(blocks) == 0 {
			continue
		}
		t.Run(page.Path, func(t *testing.T) {
			t.Parallel()
			reader := newReader(t)
			for _, block := range blocks {
				reader.follow(block)
			}
			if installPage, _, _ := strings.Cut(manual.InstallLibrary, "#"); page.Path == installPage {
				reader.expectTheTutorialsOutcome()
			}
		})
	}
}
