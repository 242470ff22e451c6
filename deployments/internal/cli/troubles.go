package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
)

type troublesCommand struct {
	Group string `help:"Only those of this group."`
}

func (c *troublesCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	troubles, err := fetch(ctx, out, hotaru.Troubles(), 0)
	if err != nil {
		return err
	}
	troubles = slices.DeleteFunc(troubles, func(t api.Trouble) bool { return c.Group != "" && !slices.Contains(t.Groups, c.Group) })
	slices.SortStableFunc(troubles, func(a, b api.Trouble) int { return a.Since.Compare(b.Since) })
	out.result(troubles, func() {
		var rows [][]string
		for _, t := range troubles {
			line, _, _ := strings.Cut(t.Detail, "\n")
			rows = append(rows, []string{
				string(t.Kind) + when(t.Muted, ",muted"), t.Job, t.Executor, stamp(t.Since), strconv.FormatInt(t.Count, 10), brief(t.Owner), line,
			})
		}
		out.table("Nothing needs a person.", []string{"KIND", "JOB", "EXECUTOR", "SINCE", "COUNT", "OWNER", "DETAIL"}, rows)
	})
	return nil
}
