package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/term"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/credentials"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type loginCommand struct {
	Username      string `short:"u" env:"HOTARU_USERNAME" help:"Who to log in as. Default: admin."`
	PasswordStdin bool   `help:"Read the password from standard input."`
}

func (c *loginCommand) Run(ctx context.Context, o options, streams Streams, out *output.Printer) error {
	hotaru, err := remote.Anonymous(o.URL, o.RequestTimeout)
	if err != nil {
		return err
	}
	read := c.prompt
	if c.PasswordStdin {
		read = func(ctx context.Context, streams Streams) (string, error) { return input.Password(ctx, streams.In) }
	}
	password, err := read(ctx, streams)
	if err != nil {
		return err
	}
	if password == "" {
		return exit.Invalidf("the password is empty")
	}
	if c.Username == "" {
		c.Username = "admin"
	}

	login, err := hotaru.Login(ctx, c.Username, password)
	if err != nil {
		if exit.Classify(err).Code == exit.NotAuthorised {
			return &exit.Error{
				Code: exit.NotAuthorised, Err: err,
				Advice: "The first password of admin is HOTARU_ADMIN_PASSWORD, " +
					"or was shown at the server's first start. On the server's host, `hotaru reset-password` sets a lost one.",
			}
		}
		return err
	}
	if err := credentials.Save(hotaru.URL, login.Token); err != nil {
		if !out.JSON {
			return &exit.Error{
				Code: exit.Other, Err: fmt.Errorf("save the token: %w", err),
				Advice: "Log in with --json, and put the token in HOTARU_TOKEN.",
			}
		}
		// A script in a container with no home only wants it printed.
		out.Note("The token was not saved: %v", err)
	}
	out.Result(login, func() {
		out.Line("Logged in to %s as %s.", hotaru.URL, c.Username)
		if !login.ExpiresAt.IsZero() {
			out.Note("Commands renew this login; left unused, it ends at %s.", format.Time(login.ExpiresAt))
		}
	})
	if credentials.FromEnvironment() != "" {
		out.Note("HOTARU_TOKEN is set, and is used instead of this login until you unset it.")
	}
	return nil
}

// prompt asks for the password, and for the username if no flag gave it.
func (c *loginCommand) prompt(ctx context.Context, streams Streams) (string, error) {
	return input.Prompt(ctx, streams.In, streams.Err, func(terminal *term.Terminal) (string, error) {
		if c.Username == "" {
			terminal.SetPrompt("Username [admin]: ")
			name, err := terminal.ReadLine()
			if err != nil {
				return "", err
			}
			c.Username = strings.TrimSpace(name)
		}
		return terminal.ReadPassword("Password: ")
	})
}

type logoutCommand struct{}

func (*logoutCommand) Run(o options, out *output.Printer) error {
	hotaru, err := remote.Anonymous(o.URL, o.RequestTimeout)
	if err != nil {
		return err
	}
	had, err := credentials.Delete(hotaru.URL)
	if err != nil {
		return err
	}
	out.Result(map[string]bool{"loggedOut": had}, func() {
		out.Line("%s %s.", cmp.Or(format.If(had, "Logged out of"), "No login is saved for"), hotaru.URL)
	})
	if credentials.FromEnvironment() != "" {
		out.Note("HOTARU_TOKEN is set, and is used until you unset it.")
	}
	return nil
}

type whoamiCommand struct{}

func (*whoamiCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	user, err := hotaru.Me(ctx)
	if err != nil {
		return err
	}
	out.Result(user, func() {
		out.Details([]output.Detail{
			{"User", user.Name},
			{"Roles", formatRoles(user, "\n")},
			{"Server", hotaru.URL},
			{"Token", cmp.Or(format.If(credentials.FromEnvironment() != "", "HOTARU_TOKEN"), "saved by login")},
		})
	})
	return nil
}

type passwordCommand struct {
	PasswordStdin bool `help:"Read the present password and the new one from standard input, a line each."`
}

func (c *passwordCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	read := promptForChange
	if c.PasswordStdin {
		read = func(ctx context.Context, streams Streams) (string, error) {
			return input.Text(ctx, streams.In, 2*input.MaxSecretBytes)
		}
	}
	both, err := read(ctx, streams)
	if err != nil {
		return err
	}
	lines := strings.Split(both, "\n")
	if len(lines) != 2 || lines[0] == "" || lines[1] == "" {
		return exit.Invalidf("expected the present password and the new one, a line each")
	}
	login, err := hotaru.ChangePassword(ctx, api.ChangePasswordRequest{Current: lines[0], Password: lines[1]})
	if err != nil {
		return err
	}
	out.Result(map[string]bool{"changed": true}, func() { out.Line("Changed your password. Your other logins have ended.") })
	// The saved login may be another user's.
	if credentials.FromEnvironment() == "" {
		if err := credentials.Save(hotaru.URL, login.Token); err != nil {
			out.Note("warning: the new login was not saved: %v", err)
		}
	}
	return nil
}

func promptForChange(ctx context.Context, streams Streams) (string, error) {
	var answers [3]string
	both, err := input.Prompt(ctx, streams.In, streams.Err, func(terminal *term.Terminal) (_ string, err error) {
		for i, prompt := range []string{"Present password: ", "New password: ", "New password again: "} {
			answers[i], err = terminal.ReadPassword(prompt)
			if err != nil {
				return "", err
			}
		}
		return answers[0] + "\n" + answers[1], nil
	})
	if err == nil && answers[1] != answers[2] {
		return "", exit.Invalidf("the two new passwords differ")
	}
	return both, err
}
