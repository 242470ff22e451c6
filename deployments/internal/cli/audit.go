package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
)

type auditCommand struct {
	Subject string  `aliases:"job" predictor:"job" help:"Only what was done to this job, user, key or other thing."`
	Actor   string  `help:"Only what was done by this user, by key:NAME, or by hotaru, host or anonymous."`
	Group   string  `help:"Only what was done in this group."`
	Since   *string `placeholder:"TIME" help:"Only from then on. Default zone: UTC."`
	Changes bool    `help:"Show what each entry changed, with the values before and after."`
	Limit   int     `default:"20" help:"How many to list; 0 is all."`
}

func (c *auditCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	since, err := timeReaderIn(hotaru, time.UTC).optional("--since", c.Since, timeparse.Past)
	if err != nil {
		return err
	}
	if !slices.Contains([]string{"", "hotaru", "host", "anonymous"}, c.Actor) && !strings.Contains(c.Actor, ":") {
		c.Actor = "user:" + c.Actor
	}
	filter := client.AuditFilter{Subject: c.Subject, Actor: c.Actor, Group: c.Group, Since: since}
	entries, err := fetchList(ctx, out, hotaru.Audit(filter), c.Limit)
	if err != nil {
		return err
	}
	out.Result(entries, func() {
		if c.Changes && len(entries) > 0 {
			showChanges(out, entries)
			return
		}
		var rows [][]string
		for _, e := range entries {
			rows = append(rows, []string{
				format.Time(e.At), e.Actor, e.Action, e.Subject, e.Group,
				format.Join("; ", format.Labelled("refused:", format.Brief(e.Refusal)), format.Brief(e.Reason)),
			})
		}
		out.Table("No entries found.", []string{"TIME", "ACTOR", "ACTION", "SUBJECT", "GROUP", "REASON"}, rows)
	})
	return nil
}

func showChanges(out *output.Printer, entries []api.AuditEntry) {
	for _, e := range entries {
		out.Line("%s", format.Join("  ", format.Time(e.At), e.Actor, e.Action, e.Subject, format.Labelled("refused:", e.Refusal),
			format.Labelled("reason:", e.Reason)))
		showDifferences(out, differences(e.Before, e.After))
	}
}
