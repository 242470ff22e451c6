package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type troublesCommand struct {
	Group string `help:"Only those of this group."`
}

func (c *troublesCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	troubles, err := fetchList(ctx, out, hotaru.Troubles(), 0)
	if err != nil {
		return err
	}
	troubles = slices.DeleteFunc(troubles, func(t api.Trouble) bool { return c.Group != "" && !slices.Contains(t.Groups, c.Group) })
	slices.SortStableFunc(troubles, func(a, b api.Trouble) int { return a.Since.Compare(b.Since) })
	out.Result(troubles, func() {
		var rows [][]string
		for _, t := range troubles {
			line, _, _ := strings.Cut(t.Detail, "\n")
			rows = append(rows, []string{
				string(t.Kind) + format.If(t.Muted, ",muted"), t.Job, t.Executor, format.Time(t.Since), strconv.FormatInt(t.Count, 10),
				format.Brief(t.Owner), line,
			})
		}
		out.Table("Nothing needs a person.", []string{"KIND", "JOB", "EXECUTOR", "SINCE", "COUNT", "OWNER", "DETAIL"}, rows)
	})
	return nil
}
