package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/importers/firefly"
	"github.com/hotaru/hotaru/deployments/internal/importers/xxljob"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// sourceFlags is embedded by the sources that are servers.
type sourceFlags struct {
	Username      string   `short:"u" help:"Who to log in as there. The password is read from HOTARU_IMPORT_PASSWORD."`
	PasswordStdin bool     `help:"Read the password from standard input."`
	Executor      []string `sep:"none" help:"Only the jobs of this executor. Repeatable."`
}

// applyLogin replaces the user and password of a URL with those of the flags and the environment, if they are given.
func (f sourceFlags) applyLogin(ctx context.Context, streams Streams, user, password *string) error {
	piped, err := input.OptionalSecret(ctx, streams.In, f.PasswordStdin)
	*user, *password = cmp.Or(f.Username, *user), cmp.Or(piped, os.Getenv("HOTARU_IMPORT_PASSWORD"), *password)
	return err
}

// sourceFailure gives a source's refusal the exit code that the same from Hotaru has.
func sourceFailure(err error, howToLogIn string) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		switch refusal.Kind {
		case fault.Unauthenticated:
			return &exit.Error{Code: exit.NotAuthorised, Err: err, Advice: howToLogIn}
		case fault.NotFound:
			return &exit.Error{Code: exit.NotFound, Err: err}
		case fault.Unavailable:
			return &exit.Error{Code: exit.Unreachable, Err: err}
		}
	}
	return err
}

type importXXLJobCommand struct {
	Database string `arg:"" name:"url" help:"mysql://USER@HOST:3306/xxl_job, or the centre's spring.datasource.url."`
	Zone     string `required:"" help:"The zone of the centre's JVM, which the database does not hold. XXL-JOB's Docker image has Asia/Shanghai."`
	Prefix   string `default:"xxl-job." help:"What stands before a job's number in its id. Give each centre its own."`
	sourceFlags
	mailFlags
	destinationFlags
}

func (c *importXXLJobCommand) Run(ctx context.Context, o options, streams Streams, out *output.Printer) error {
	const howToLogIn = "Give --username, and the password in HOTARU_IMPORT_PASSWORD or with --password-stdin. " +
		"The user needs SELECT on xxl_job_group and xxl_job_info."
	if c.Zone == "" {
		return exit.Invalidf("--zone is empty")
	}
	config, err := xxljob.ParseAddress(c.Database)
	if err := cmp.Or(err, checkZone(c.Zone), job.CheckName("--prefix", c.Prefix+"1")); err != nil {
		return err
	}
	if err := c.applyLogin(ctx, streams, &config.User, &config.Passwd); err != nil {
		return err
	}
	if config.User == "" {
		return &exit.Error{Code: exit.Invalid, Err: errors.New("the URL names no user"), Advice: howToLogIn}
	}
	ctx, cancel := context.WithTimeout(ctx, o.RequestTimeout)
	defer cancel()
	tables, err := xxljob.Read(ctx, config)
	if err != nil {
		return sourceFailure(err, howToLogIn)
	}
	return finishImport(out, c.destinationFlags, "xxl-job", xxljob.Translate(tables, xxljob.Options{Zone: c.Zone, Prefix: c.Prefix}),
		c.mailFlags, c.Executor...)
}

type importFireflyCommand struct {
	Server string `arg:"" name:"url" help:"Firefly's API, such as http://HOST:9710. A token for it is read from HOTARU_IMPORT_TOKEN."`
	sourceFlags
	destinationFlags
}

func (c *importFireflyCommand) Run(ctx context.Context, o options, streams Streams, out *output.Printer) error {
	source, err := firefly.ParseAddress(c.Server)
	if err != nil {
		return err
	}
	source.Token = strings.TrimPrefix(strings.TrimSpace(os.Getenv("HOTARU_IMPORT_TOKEN")), "Bearer ")
	if err := c.applyLogin(ctx, streams, &source.User, &source.Password); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.RequestTimeout)
	defer cancel()
	jobs, err := source.Read(ctx)
	if err != nil {
		return sourceFailure(err,
			"Give a reader's token in HOTARU_IMPORT_TOKEN, or --username with the password in HOTARU_IMPORT_PASSWORD.")
	}
	return finishImport(out, c.destinationFlags, "firefly", firefly.Translate(jobs), mailFlags{}, c.Executor...)
}
