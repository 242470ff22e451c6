package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
)

type triggerCommand struct {
	jobOrSelection
	Params []string `name:"param" short:"p" sep:"none" placeholder:"NAME=VALUE" help:"A parameter, laid over the job's. Repeatable."`
	For    *string  `placeholder:"TIME" help:"The scheduled time that the handler is given. Default: now."`
	Wait   bool     `help:"Follow the logs to the end, and exit with 7 unless the execution succeeded."`
	requestKeyFlags
	Reason string `help:"Why."`
}

func (c *triggerCommand) Run(ctx context.Context, hotaru *remote.Server, o options, out *output.Printer) error {
	forOne := map[string]bool{"--param": len(c.Params) > 0, "--for": c.For != nil, "--wait": c.Wait}
	if err := c.check("a job's id", c.Job, forOne); err != nil {
		return err
	}
	if c.Job == nil {
		return c.run(ctx, out, "triggered", func(ctx context.Context, request api.BulkRequest) (api.Bulk, error) {
			bulk, err := hotaru.BulkTrigger(ctx, request, c.ensureKey())
			if slices.ContainsFunc(bulk.Results, func(r api.BulkResult) bool { return r.Outcome == api.BulkUnknown }) {
				out.Note("%s", c.repeatAdvice())
			}
			return bulk, c.adviseOnRepeat(err)
		}, api.BulkRequest{Reason: c.Reason})
	}
	params, err := parsePairs("--param", c.Params)
	if err != nil {
		return err
	}
	slot, err := timeReaderFor(ctx, hotaru, *c.Job).optional("--for", c.For, timeparse.Past)
	if err != nil {
		return err
	}
	execution, err := hotaru.Trigger(ctx, *c.Job, api.TriggerRequest{Params: params, For: slot, Reason: c.Reason}, c.ensureKey())
	if err != nil {
		err = exit.Advise(err, fmt.Sprintf("`hotaru executions --job %s` shows what is under way.", *c.Job), exit.Conflict)
		return adviseOnJob(c.adviseOnRepeat(err))
	}
	if !c.Wait {
		out.Result(execution, func() {
			out.Line("Triggered %s: execution %s is %s.", format.Join(" for ", *c.Job, format.Time(slot)), execution.ID, execution.State)
		})
		return nil
	}

	return waiter{hotaru: hotaru, out: out, maxOutage: o.RequestTimeout}.awaitSuccess(ctx, execution, nil)
}

// requestKeyFlags is embedded in each command that starts executions.
type requestKeyFlags struct {
	Key string `help:"A request key. Repeating it within a day starts nothing more."`
}

func (k *requestKeyFlags) Validate() error {
	if strings.ContainsFunc(k.Key, unicode.IsControl) {
		return errors.New("--key holds a control character")
	}
	return nil
}

// ensureKey generates a key if none was given, so that the advice after a failure can name it.
func (k *requestKeyFlags) ensureKey() string {
	k.Key = cmp.Or(k.Key, rand.Text())
	return k.Key
}

func (k *requestKeyFlags) repeatAdvice() string {
	return fmt.Sprintf("If the work may have started, repeat with --key %s, so that it runs only once.", k.Key)
}

func (k *requestKeyFlags) adviseOnRepeat(err error) error {
	return exit.Advise(err, k.repeatAdvice(), exit.Unreachable, exit.Interrupted, exit.Other)
}

func parsePairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, exit.Invalidf("%s must be NAME=VALUE, not %q", flag, pair)
		}
		if _, twice := values[name]; twice {
			return nil, exit.Invalidf("%s %s is given twice", flag, name)
		}
		values[name] = value
	}
	return values, nil
}
