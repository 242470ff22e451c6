package cli

import (
	"fmt"

	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/release"
)

type versionCommand struct{}

func (*versionCommand) Run(out *output.Printer) error {
	build := release.Running()
	commit := fmt.Sprintf("%.12s", build.Commit)
	if build.Modified {
		commit += "+modified"
	}
	version := struct {
		release.Build
		Zones string `json:"zones"`
	}{build, tzdb.BuiltIn().Release}
	out.Result(version, func() {
		out.Line("%s", format.Join(" ", "hotaru", build.Version, commit, build.Go, build.Platform, "tzdata-"+version.Zones))
	})
	return nil
}
