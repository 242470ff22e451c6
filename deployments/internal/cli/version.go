package cli

import (
	"fmt"

	"github.com/hotaru/hotaru/shared/release"
)

type versionCommand struct{}

func (*versionCommand) Run(out *output) error {
	build := release.Running()
	commit := fmt.Sprintf("%.12s", build.Commit)
	if build.Modified {
		commit += "+modified"
	}
	out.result(build, func() { out.line("%s", joined(" ", "hotaru", build.Version, commit, build.Go, build.Platform)) })
	return nil
}
