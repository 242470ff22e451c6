// Package cli is the hotaru command. Each command, or group of commands, has a file of its own and a field in commands.
// The packages beneath it have what the commands share.
//
// A command prints only through its output.Printer, and its error decides the exit code, through package exit.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/deployments/internal/serve"
)

// Streams are the standard input, output and error of a run.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// options are the flags that every command takes.
type options struct {
	URL            string        `env:"HOTARU_URL" default:"${defaultURL}" help:"The address of the API."`
	JSON           bool          `help:"Print JSON, for scripts."`
	RequestTimeout time.Duration `env:"HOTARU_REQUEST_TIMEOUT" default:"2m" help:"How long to wait for the server to answer."`
}

type commands struct {
	Options options `embed:"" group:"Client flags:"`

	Apply     applyCommand     `cmd:"" group:"Jobs:" help:"Create or update the jobs and calendars in YAML or JSON files."`
	Plan      planCommand      `cmd:"" group:"Jobs:" help:"Show what apply would change, and its effect on coming slots."`
	Export    exportCommand    `cmd:"" group:"Jobs:" help:"Print jobs and calendars as a file that apply takes."`
	Import    importCommand    `cmd:"" group:"Jobs:" help:"Print the jobs of XXL-JOB, Firefly, a crontab or Kubernetes as a file that apply takes."`
	Jobs      jobsCommand      `cmd:"" group:"Jobs:" help:"List, show, pause, resume, roll back or delete jobs."`
	Calendars calendarsCommand `cmd:"" group:"Jobs:" help:"List, show or delete calendars."`
	Preview   previewCommand   `cmd:"" group:"Jobs:" help:"Show the next slots of a schedule."`

	Troubles   troublesCommand   `cmd:"" group:"On call:" help:"List what needs a person."`
	Doctor     doctorCommand     `cmd:"" group:"On call:" help:"Name what is wrong with the installation, and exit with 8 if anything is."`
	Why        whyCommand        `cmd:"" group:"On call:" help:"Say what became of one instant of a job."`
	Slots      slotsCommand      `cmd:"" group:"On call:" help:"List the slots of a period, and what became of each."`
	Executions executionsCommand `cmd:"" group:"On call:" help:"List executions, or show one with its attempts and timeline."`
	Logs       logsCommand       `cmd:"" group:"On call:" help:"Print what the handlers of an execution have logged."`
	Trigger    triggerCommand    `cmd:"" group:"On call:" help:"Run a job now, or many."`
	Backfill   backfillCommand   `cmd:"" group:"On call:" help:"Run the slots of a past period."`
	Cancel     cancelCommand     `cmd:"" group:"On call:" help:"Stop an execution, or those of many jobs."`
	Retry      retryCommand      `cmd:"" group:"On call:" help:"Try the failed items of an execution again, or those of many jobs."`
	Executors  executorsCommand  `cmd:"" group:"On call:" help:"List the connected instances of each executor, or cordon them."`
	Alerts     alertsCommand     `cmd:"" group:"On call:" help:"Manage the channels that are told of troubles."`
	Audit      auditCommand      `cmd:"" group:"On call:" help:"List changes and refusals."`
	Cluster    clusterCommand    `cmd:"" group:"On call:" help:"Show nodes and shards, drain a node, or release firing after a restore."`
	Zones      zonesCommand      `cmd:"" group:"On call:" help:"Show the time zone data in force, or load a newer release."`
	Clock      clockCommand      `cmd:"" group:"On call:" help:"Deal with a jump of the database's clock."`

	Login    loginCommand    `cmd:"" group:"Access:" help:"Log in, and save the token for later commands."`
	Logout   logoutCommand   `cmd:"" group:"Access:" help:"Forget the saved token."`
	Whoami   whoamiCommand   `cmd:"" group:"Access:" help:"Show your user and roles."`
	Password passwordCommand `cmd:"" group:"Access:" help:"Change your password."`
	Users    usersCommand    `cmd:"" group:"Access:" help:"Manage users and their roles."`
	Tokens   tokensCommand   `cmd:"" group:"Access:" help:"Manage personal API tokens."`
	Keys     keysCommand     `cmd:"" group:"Access:" help:"Manage the integration keys of executors."`

	Serve         serve.Command        `cmd:"" group:"On a host:" help:"Run Hotaru in this process."`
	Agent         agentCommand         `cmd:"" group:"On a host:" help:"Run an executor for commands, HTTP calls and scripts."`
	Lock          lockCommand          `cmd:"" group:"On a host:" help:"Run a command on one of many hosts, under a lock in PostgreSQL, Redis or MongoDB."`
	Locks         locksCommand         `cmd:"" group:"On a host:" help:"List the locks in a store, with their holders and ages."`
	Backup        backupCommand        `cmd:"" group:"On a host:" help:"Copy a data folder, which may be in use."`
	Restore       restoreCommand       `cmd:"" group:"On a host:" help:"Go back to a backup, with firing held."`
	ResetPassword resetPasswordCommand `cmd:"" group:"On a host:" help:"Set a lost password, straight in the database."`

	Completion completionCommand `cmd:"" help:"Print the completion script for a shell."`
	Complete   completeCommand   `cmd:"" name:"__complete" hidden:"" passthrough:""`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

// Run carries out one command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	var root commands
	helpShown := false
	parser := kong.Must(&root,
		kong.Name("hotaru"),
		kong.Description("Hotaru schedules the jobs of business services."),
		kong.Vars{"defaultURL": remote.DefaultURL},
		kong.Writers(streams.Out, streams.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Exit(func(int) { helpShown = true }),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if helpShown {
		return exit.OK
	}

	out := output.New(streams.Out, streams.Err, root.Options.JSON)
	defer out.ClearStatus()
	if err != nil {
		return report(out, usageFailure(err))
	}
	command.BindTo(ctx, (*context.Context)(nil))
	command.Bind(out, streams, root.Options)
	// Only a command that takes a *remote.Server needs a valid address.
	connect := func() (*remote.Server, error) {
		return remote.Connect(ctx, root.Options.URL, root.Options.RequestTimeout)
	}
	if err := command.BindSingletonProvider(connect); err != nil {
		return report(out, err)
	}
	err = command.Run()
	if err == nil {
		err = out.Err()
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		err = &exit.Error{Code: exit.Interrupted, Err: errors.New("interrupted"), Advice: exit.Classify(err).Advice}
	}
	return report(out, err)
}

var passwordInURL = regexp.MustCompile(`(?i)(\S*?password=)[^&\s]+|(://[^:/\s]*:).*(@)`)

func usageFailure(err error) error {
	path := "hotaru"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		path = parse.Context.Selected().FullPath()
	}
	// The parser quotes an argument that is out of place, which may be a database's URL.
	err = errors.New(passwordInURL.ReplaceAllString(err.Error(), "${1}${2}"+spec.Masked+"${3}"))
	return &exit.Error{Code: exit.Invalid, Err: err, Advice: fmt.Sprintf("See `%s --help`.", path)}
}

// report prints err, if there is one, and returns the exit code.
func report(out *output.Printer, err error) int {
	if err == nil {
		return exit.OK
	}
	if status, ok := errors.AsType[exit.Status](err); ok {
		return int(status)
	}
	f := exit.Classify(err)
	if mistakes, ok := errors.AsType[jobfile.Mistakes](f.Err); ok {
		for _, mistake := range mistakes {
			out.Note("%s", mistake)
		}
	} else {
		out.Note("hotaru: %v", f.Err)
	}
	if f.Advice != "" {
		out.Note("%s", f.Advice)
	}
	return f.Code
}
