package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/moment"
)

type auditCommand struct {
	Subject string  `aliases:"job" complete:"job" help:"Only what was done to this job, user, key or other thing."`
	Actor   string  `help:"Only what was done by this user, by key:NAME, or by hotaru, host or anonymous."`
	Group   string  `help:"Only what was done in this group."`
	Since   *string `placeholder:"TIME" help:"Only from then on. Default zone: UTC."`
	Changes bool    `help:"Show what each entry changed, with the values before and after."`
	Limit   int     `default:"20" help:"How many to list; 0 is all."`
}

func (c *auditCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	since, err := timesIn(hotaru, time.UTC).optional("--since", c.Since, moment.Past)
	if err != nil {
		return err
	}
	if !slices.Contains([]string{"", "hotaru", "host", "anonymous"}, c.Actor) && !strings.Contains(c.Actor, ":") {
		c.Actor = "user:" + c.Actor
	}
	entries, err := fetch(ctx, out, hotaru.Audit(client.AuditFilter{Subject: c.Subject, Actor: c.Actor, Group: c.Group, Since: since}), c.Limit)
	if err != nil {
		return err
	}
	out.result(entries, func() {
		if c.Changes && len(entries) > 0 {
			showChanges(out, entries)
			return
		}
		var rows [][]string
		for _, e := range entries {
			rows = append(rows, []string{stamp(e.At), e.Actor, e.Action, e.Subject, e.Group, joined("; ", labelled("refused:", brief(e.Refusal)), brief(e.Reason))})
		}
		out.table("No entries found.", []string{"TIME", "ACTOR", "ACTION", "SUBJECT", "GROUP", "REASON"}, rows)
	})
	return nil
}

func showChanges(out *output, entries []api.AuditEntry) {
	for _, e := range entries {
		out.line("%s", joined("  ", stamp(e.At), e.Actor, e.Action, e.Subject, labelled("refused:", e.Refusal), labelled("reason:", e.Reason)))
		showDifferences(out, differences(e.Before, e.After))
	}
}
