package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type executorsCommand struct {
	List     listExecutorsCommand `cmd:"" default:"1" help:"List the instances, the cordons and the refused connections. This is the default."`
	Cordons  cordonsCommand       `cmd:"" help:"List only the cordons."`
	Cordon   cordonCommand        `cmd:"" help:"Keep new attempts away from an executor, or one instance of it."`
	Uncordon uncordonCommand      `cmd:"" help:"Lift a cordon."`
}

type listExecutorsCommand struct{}

func (*listExecutorsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	executors, err := fetchList(ctx, out, hotaru.Executors(), 0)
	if err != nil {
		return err
	}
	var cordons []api.Cordon
	var cluster api.Cluster
	if !out.JSON {
		cordons, err = fetchList(ctx, out, hotaru.Cordons(), 0)
		if err != nil {
			return err
		}
		cluster, err = hotaru.Cluster(ctx)
		if err != nil {
			return err
		}
	}
	out.Result(executors, func() {
		var rows [][]string
		for _, executor := range executors {
			for _, instance := range executor.Instances {
				rows = append(rows, []string{
					executor.Name, instance.ID, instanceState(instance), strconv.Itoa(instance.Load), strings.Join(instance.Gateways, ","),
					format.Pairs(instance.Labels, ","), strings.Join(instance.Handlers, ","),
				})
			}
		}
		out.Table("No executor is connected.", []string{"EXECUTOR", "INSTANCE", "STATE", "LOAD", "GATEWAYS", "LABELS", "HANDLERS"}, rows)
		if len(cordons) > 0 {
			out.Line("")
			showCordons(out, cordons, executors)
		}
		showRefused(out, cluster.Refused)
	})
	return nil
}

func showRefused(out *output.Printer, refused []api.RefusedConnection) {
	var rows [][]string
	for _, r := range refused {
		rows = append(rows, []string{
			r.Host, format.Brief(r.Executor), format.Brief(r.Instance), r.Gateway, strconv.FormatInt(r.Count, 10), format.Time(r.LastAt),
			r.Reason,
		})
	}
	out.ExtraTable([]string{"REFUSED", "EXECUTOR", "INSTANCE", "GATEWAY", "TIMES", "LAST", "REASON"}, rows)
}

func instanceState(instance api.Instance) string {
	return cmp.Or(format.Join(",", format.If(instance.Draining, "draining"), format.If(instance.Cordoned, "cordoned")), "ready")
}

// isConnected reports whether an instance is there, or any of the executor's if instance is empty.
func isConnected(executors []api.Executor, executor, instance string) bool {
	return slices.ContainsFunc(executors, func(e api.Executor) bool {
		return e.Name == executor &&
			slices.ContainsFunc(e.Instances, func(i api.Instance) bool { return instance == "" || i.ID == instance })
	})
}

func showCordons(out *output.Printer, cordons []api.Cordon, executors []api.Executor) {
	var rows [][]string
	for _, c := range cordons {
		presence := cmp.Or(format.If(isConnected(executors, c.Executor, c.Instance), "connected"), "absent")
		rows = append(rows, []string{c.Executor, cmp.Or(c.Instance, "(all)"), presence, format.Time(c.At), c.Actor, format.Brief(c.Reason)})
	}
	out.Table("Nothing is cordoned.", []string{"CORDONED", "INSTANCE", "STATE", "SINCE", "BY", "REASON"}, rows)
}

type cordonsCommand struct{}

func (*cordonsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	cordons, err := fetchList(ctx, out, hotaru.Cordons(), 0)
	if err != nil {
		return err
	}
	executors, err := fetchList(ctx, out, hotaru.Executors(), 0)
	if err != nil {
		return err
	}
	out.Result(cordons, func() { showCordons(out, cordons, executors) })
	return nil
}

// cordonTarget is embedded in both commands that change a cordon.
type cordonTarget struct {
	Executor string  `arg:"" help:"The executor's name."`
	Instance *string `placeholder:"ID" help:"Only this instance."`
	Reason   string  `help:"Why."`
}

// Validate stops an unset shell variable from meaning every instance.
func (t cordonTarget) Validate() error {
	if t.Instance != nil && *t.Instance == "" {
		return errors.New("--instance is empty; leave it out to mean the whole executor")
	}
	return checkPathSegment("an executor's name", t.Executor)
}

func (t cordonTarget) request() api.CordonRequest {
	return api.CordonRequest{Instance: *cmp.Or(t.Instance, new("")), Reason: t.Reason}
}

func (t cordonTarget) name() string {
	return format.Join(" of ", format.If(t.Instance != nil, "the instance "+t.request().Instance), t.Executor)
}

func (t cordonTarget) result(cordoned bool) any {
	return map[string]any{"executor": t.Executor, "instance": t.Instance, "cordoned": cordoned}
}

type cordonCommand struct{ cordonTarget }

func (c *cordonCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.Cordon(ctx, c.Executor, c.request()); err != nil {
		return err
	}
	out.Result(c.result(true), func() { out.Line("Cordoned %s. What runs there goes on.", c.name()) })
	// A misspelt name is cordoned like any other. The cordon stands even if this check fails.
	executors, err := fetchList(ctx, out, hotaru.Executors(), 0)
	if err == nil && !isConnected(executors, c.Executor, c.request().Instance) {
		out.Note("warning: %s is not connected; `hotaru executors` lists those that are", c.name())
	}
	return nil
}

type uncordonCommand struct{ cordonTarget }

func (c *uncordonCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.Uncordon(ctx, c.Executor, c.request()); err != nil {
		return exit.Advise(err, "`hotaru executors cordons` lists the cordons.", exit.NotFound)
	}
	// The cordon is lifted even if this check fails.
	cordons, _ := fetchList(ctx, out, hotaru.Cordons(), 0)
	cordons = slices.DeleteFunc(cordons, func(other api.Cordon) bool {
		return other.Executor != c.Executor || (c.Instance != nil && other.Instance != "")
	})
	out.Result(c.result(c.Instance != nil && len(cordons) > 0), func() { out.Line("Uncordoned %s.", c.name()) })
	for _, other := range cordons {
		out.Note("warning: %s is still cordoned",
			cmp.Or(format.If(other.Instance != "", "the instance "+other.Instance), "the whole executor"))
	}
	return nil
}
