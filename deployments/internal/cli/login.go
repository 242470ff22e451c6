package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/term"

	"github.com/hotaru/hotaru/contracts/api"
)

type loginCommand struct {
	Username      string `short:"u" env:"HOTARU_USERNAME" help:"Who to log in as. Default: admin."`
	PasswordStdin bool   `help:"Read the password from standard input."`
}

func (c *loginCommand) Run(ctx context.Context, o options, streams Streams, out *output) error {
	hotaru, err := anonymousClient(o)
	if err != nil {
		return err
	}
	read := c.prompt
	if c.PasswordStdin {
		read = readPassword
	}
	password, err := read(ctx, streams)
	if err != nil {
		return err
	}
	if password == "" {
		return invalid("the password is empty")
	}
	if c.Username == "" {
		c.Username = "admin"
	}

	login, err := hotaru.Login(ctx, c.Username, password)
	if err != nil {
		if classify(err).code == exitNotAuthorised {
			return &failure{code: exitNotAuthorised, err: err, advice: "The first password of admin is HOTARU_ADMIN_PASSWORD, or was shown at the server's first start. On the server's host, `hotaru reset-password` sets a lost one."}
		}
		return err
	}
	if err := saveToken(hotaru.URL, login.Token); err != nil {
		if !out.json {
			return &failure{code: exitOther, err: fmt.Errorf("save the token: %w", err), advice: "Log in with --json, and put the token in HOTARU_TOKEN."}
		}
		// A script in a container with no home only wants it printed.
		out.note("The token was not saved: %v", err)
	}
	out.result(login, func() {
		out.line("Logged in to %s as %s.", hotaru.URL, c.Username)
		if !login.ExpiresAt.IsZero() {
			out.note("Commands renew this login; left unused, it ends at %s.", stamp(login.ExpiresAt))
		}
	})
	if tokenFromEnvironment() != "" {
		out.note("HOTARU_TOKEN is set, and is used instead of this login until you unset it.")
	}
	return nil
}

// prompt asks for the password, and for the username if no flag gave it.
func (c *loginCommand) prompt(ctx context.Context, streams Streams) (string, error) {
	return ask(ctx, streams, func(terminal *term.Terminal) (string, error) {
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

func (*logoutCommand) Run(o options, out *output) error {
	hotaru, err := anonymousClient(o)
	if err != nil {
		return err
	}
	had, err := forgetToken(hotaru.URL)
	if err != nil {
		return err
	}
	out.result(map[string]bool{"loggedOut": had}, func() {
		out.line("%s %s.", cmp.Or(when(had, "Logged out of"), "No login is saved for"), hotaru.URL)
	})
	if tokenFromEnvironment() != "" {
		out.note("HOTARU_TOKEN is set, and is used until you unset it.")
	}
	return nil
}

type whoamiCommand struct{}

func (*whoamiCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	user, err := hotaru.Me(ctx)
	if err != nil {
		return err
	}
	out.result(user, func() {
		out.details([]detail{
			{"User", user.Name},
			{"Roles", roles(user, "\n")},
			{"Server", hotaru.URL},
			{"Token", cmp.Or(when(tokenFromEnvironment() != "", "HOTARU_TOKEN"), "saved by login")},
		})
	})
	return nil
}

type passwordCommand struct {
	PasswordStdin bool `help:"Read the present password and the new one from standard input, a line each."`
}

func (c *passwordCommand) Run(ctx context.Context, hotaru *server, streams Streams, out *output) error {
	read := promptForChange
	if c.PasswordStdin {
		read = func(ctx context.Context, streams Streams) (string, error) {
			return readInput(ctx, streams, 2*maxSecretBytes)
		}
	}
	both, err := read(ctx, streams)
	if err != nil {
		return err
	}
	lines := strings.Split(both, "\n")
	if len(lines) != 2 || lines[0] == "" || lines[1] == "" {
		return invalid("expected the present password and the new one, a line each")
	}
	login, err := hotaru.ChangePassword(ctx, api.ChangePasswordRequest{Current: lines[0], Password: lines[1]})
	if err != nil {
		return err
	}
	out.result(map[string]bool{"changed": true}, func() { out.line("Changed your password. Your other logins have ended.") })
	// The saved login may be another user's.
	if tokenFromEnvironment() == "" {
		if err := saveToken(hotaru.URL, login.Token); err != nil {
			out.note("warning: the new login was not saved: %v", err)
		}
	}
	return nil
}

func promptForChange(ctx context.Context, streams Streams) (string, error) {
	var answers [3]string
	both, err := ask(ctx, streams, func(terminal *term.Terminal) (_ string, err error) {
		for i, prompt := range []string{"Present password: ", "New password: ", "New password again: "} {
			answers[i], err = terminal.ReadPassword(prompt)
			if err != nil {
				return "", err
			}
		}
		return answers[0] + "\n" + answers[1], nil
	})
	if err == nil && answers[1] != answers[2] {
		return "", invalid("the two new passwords differ")
	}
	return both, err
}
