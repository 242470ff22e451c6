package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
)

type executorsCommand struct {
	List     listExecutorsCommand `cmd:"" default:"1" help:"List the instances, the cordons and the refused connections. This is the default."`
	Cordons  cordonsCommand       `cmd:"" help:"List only the cordons."`
	Cordon   cordonCommand        `cmd:"" help:"Keep new attempts away from an executor, or one instance of it."`
	Uncordon uncordonCommand      `cmd:"" help:"Lift a cordon."`
}

type listExecutorsCommand struct{}

func (*listExecutorsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	executors, err := fetch(ctx, out, hotaru.Executors(), 0)
	if err != nil {
		return err
	}
	var cordons []api.Cordon
	var cluster api.Cluster
	if !out.json {
		cordons, err = fetch(ctx, out, hotaru.Cordons(), 0)
		if err != nil {
			return err
		}
		cluster, err = hotaru.Cluster(ctx)
		if err != nil {
			return err
		}
	}
	out.result(executors, func() {
		var rows [][]string
		for _, executor := range executors {
			for _, instance := range executor.Instances {
				rows = append(rows, []string{
					executor.Name, instance.ID, instanceState(instance), strconv.Itoa(instance.Load), strings.Join(instance.Gateways, ","),
					pairs(instance.Labels, ","), strings.Join(instance.Handlers, ","),
				})
			}
		}
		out.table("No executor is connected.", []string{"EXECUTOR", "INSTANCE", "STATE", "LOAD", "GATEWAYS", "LABELS", "HANDLERS"}, rows)
		if len(cordons) > 0 {
			out.line("")
			showCordons(out, cordons, executors)
		}
		showRefused(out, cluster.Refused)
	})
	return nil
}

func showRefused(out *output, refused []api.RefusedConnection) {
	var rows [][]string
	for _, r := range refused {
		rows = append(rows, []string{r.Host, brief(r.Executor), brief(r.Instance), r.Gateway, strconv.FormatInt(r.Count, 10), stamp(r.LastAt), r.Reason})
	}
	out.further([]string{"REFUSED", "EXECUTOR", "INSTANCE", "GATEWAY", "TIMES", "LAST", "REASON"}, rows)
}

func instanceState(instance api.Instance) string {
	return cmp.Or(joined(",", when(instance.Draining, "draining"), when(instance.Cordoned, "cordoned")), "ready")
}

// connected reports whether an instance is there, or any of the executor's if instance is empty.
func connected(executors []api.Executor, executor, instance string) bool {
	return slices.ContainsFunc(executors, func(e api.Executor) bool {
		return e.Name == executor && slices.ContainsFunc(e.Instances, func(i api.Instance) bool { return instance == "" || i.ID == instance })
	})
}

func showCordons(out *output, cordons []api.Cordon, executors []api.Executor) {
	var rows [][]string
	for _, c := range cordons {
		presence := cmp.Or(when(connected(executors, c.Executor, c.Instance), "connected"), "absent")
		rows = append(rows, []string{c.Executor, cmp.Or(c.Instance, "(all)"), presence, stamp(c.At), c.Actor, brief(c.Reason)})
	}
	out.table("Nothing is cordoned.", []string{"CORDONED", "INSTANCE", "STATE", "SINCE", "BY", "REASON"}, rows)
}

type cordonsCommand struct{}

func (*cordonsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	cordons, err := fetch(ctx, out, hotaru.Cordons(), 0)
	if err != nil {
		return err
	}
	executors, err := fetch(ctx, out, hotaru.Executors(), 0)
	if err != nil {
		return err
	}
	out.result(cordons, func() { showCordons(out, cordons, executors) })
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
	return checkSegment("an executor's name", t.Executor)
}

func (t cordonTarget) request() api.CordonRequest {
	return api.CordonRequest{Instance: *cmp.Or(t.Instance, new("")), Reason: t.Reason}
}

func (t cordonTarget) name() string {
	return joined(" of ", when(t.Instance != nil, "the instance "+t.request().Instance), t.Executor)
}

func (t cordonTarget) result(cordoned bool) any {
	return map[string]any{"executor": t.Executor, "instance": t.Instance, "cordoned": cordoned}
}

type cordonCommand struct{ cordonTarget }

func (c *cordonCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.Cordon(ctx, c.Executor, c.request()); err != nil {
		return err
	}
	out.result(c.result(true), func() { out.line("Cordoned %s. What runs there goes on.", c.name()) })
	// A misspelt name is cordoned like any other. The cordon stands even if this look fails.
	if executors, err := fetch(ctx, out, hotaru.Executors(), 0); err == nil && !connected(executors, c.Executor, c.request().Instance) {
		out.note("warning: %s is not connected; `hotaru executors` lists those that are", c.name())
	}
	return nil
}

type uncordonCommand struct{ cordonTarget }

func (c *uncordonCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.Uncordon(ctx, c.Executor, c.request()); err != nil {
		return advise(err, "`hotaru executors cordons` lists the cordons.", exitNotFound)
	}
	// The cordon is lifted even if this look fails.
	cordons, _ := fetch(ctx, out, hotaru.Cordons(), 0)
	cordons = slices.DeleteFunc(cordons, func(other api.Cordon) bool {
		return other.Executor != c.Executor || (c.Instance != nil && other.Instance != "")
	})
	out.result(c.result(c.Instance != nil && len(cordons) > 0), func() { out.line("Uncordoned %s.", c.name()) })
	for _, other := range cordons {
		out.note("warning: %s is still cordoned", cmp.Or(when(other.Instance != "", "the instance "+other.Instance), "the whole executor"))
	}
	return nil
}
