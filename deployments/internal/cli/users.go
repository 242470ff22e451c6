package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type usersCommand struct {
	List          listUsersCommand         `cmd:"" default:"1" help:"List users. This is the default."`
	Create        createUserCommand        `cmd:"" help:"Add a user."`
	Grant         grantCommand             `cmd:"" help:"Give a user roles, in place of those in the same groups."`
	Revoke        revokeRolesCommand       `cmd:"" help:"Take away a user's roles in some groups."`
	Disable       disableUserCommand       `cmd:"" help:"End a user's logins, and refuse the password and tokens."`
	Enable        enableUserCommand        `cmd:"" help:"Let a disabled user in again."`
	ResetPassword resetUserPasswordCommand `cmd:"" help:"Set a user's password. That ends the logins and revokes the tokens."`
	Delete        deleteUserCommand        `cmd:"" help:"Remove a user, with all tokens."`
}

// nameArgument is embedded in each command that changes one user, token or key.
type nameArgument struct {
	Name   string `arg:"" help:"The name."`
	Reason string `help:"Why."`
}

func (a nameArgument) Validate() error { return checkPathSegment("a name", a.Name) }

func adviseOnUser(err error) error {
	return exit.Advise(err, "`hotaru users` lists the users.", exit.NotFound)
}

// formatRoles writes the roles in the form that `users grant` takes.
func formatRoles(user api.User, separator string) string {
	var given []string
	for _, grant := range user.Roles {
		given = append(given, format.Escape(grant.Group+"="+grant.Role))
	}
	return cmp.Or(strings.Join(given, separator), "none")
}

func parseGrants(given []string) ([]api.Grant, error) {
	var grants []api.Grant
	for _, pair := range given {
		// A group's name may hold an equals sign, and a role's does not.
		at := strings.LastIndexByte(pair, '=')
		if at < 1 || !slices.Contains([]string{"viewer", "operator", "editor", "admin"}, pair[at+1:]) {
			return nil, exit.Invalidf("a role is GROUP=ROLE, with viewer, operator, editor or admin, and '*' for all groups; not %q", pair)
		}
		grants = append(grants, api.Grant{Group: pair[:at], Role: pair[at+1:]})
	}
	return grants, nil
}

type listUsersCommand struct{}

func (*listUsersCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	users, err := fetchList(ctx, out, hotaru.Users(), 0)
	if err != nil {
		return err
	}
	out.Result(users, func() {
		var rows [][]string
		for _, user := range users {
			rows = append(rows, []string{
				user.Name, cmp.Or(format.If(user.Disabled, "disabled"), "enabled"), format.Time(user.CreatedAt), formatRoles(user, ","),
			})
		}
		out.Table("No users found.", []string{"NAME", "STATE", "CREATED", "ROLES"}, rows)
	})
	return nil
}

type createUserCommand struct {
	nameArgument
	Roles         []string `name:"role" sep:"none" placeholder:"GROUP=ROLE" help:"viewer, operator, editor or admin, in a group or in '*'. Repeatable."`
	PasswordStdin bool     `help:"Read the password from standard input. Default: generated and shown once."`
}

func (c *createUserCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	grants, err := parseGrants(c.Roles)
	if err != nil {
		return err
	}
	password, err := input.OptionalSecret(ctx, streams.In, c.PasswordStdin)
	if err != nil {
		return err
	}
	user, err := hotaru.CreateUser(ctx, api.UserRequest{Name: c.Name, Password: password, Roles: grants, Reason: c.Reason})
	if err != nil {
		return err
	}
	showSecret(out, user, fmt.Sprintf("Created the user %s, with the roles: %s.", user.Name, formatRoles(user.User, ", ")), "password",
		user.Password)
	return nil
}

type grantCommand struct {
	nameArgument
	Roles []string `arg:"" name:"group=role" sep:"none" help:"viewer, operator, editor or admin, in a group or in '*'."`
}

func (c *grantCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	grants, err := parseGrants(c.Roles)
	if err != nil {
		return err
	}
	return changeRoles(ctx, hotaru, out, c.nameArgument, func(held []api.Grant) ([]api.Grant, error) {
		for _, grant := range grants {
			held = slices.DeleteFunc(held, func(old api.Grant) bool { return old.Group == grant.Group })
		}
		return append(held, grants...), nil
	})
}

type revokeRolesCommand struct {
	nameArgument
	Groups []string `arg:"" name:"group" sep:"none" help:"A group, or '*' for the role that is held in all."`
}

func (c *revokeRolesCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	return changeRoles(ctx, hotaru, out, c.nameArgument, func(held []api.Grant) ([]api.Grant, error) {
		for _, group := range c.Groups {
			if !slices.ContainsFunc(held, func(g api.Grant) bool { return g.Group == group }) {
				return nil, &exit.Error{
					Code: exit.NotFound,
					Err:  fmt.Errorf("%s has no role in %q, only: %s", c.Name, group, formatRoles(api.User{Roles: held}, ", ")),
				}
			}
		}
		return slices.DeleteFunc(held, func(g api.Grant) bool { return slices.Contains(c.Groups, g.Group) }), nil
	})
}

func changeRoles(
	ctx context.Context, hotaru *remote.Server, out *output.Printer, of nameArgument, change func([]api.Grant) ([]api.Grant, error),
) error {
	user, err := hotaru.User(ctx, of.Name)
	if err != nil {
		return adviseOnUser(err)
	}
	grants, err := change(user.Roles)
	if err != nil {
		return err
	}
	user, err = hotaru.SetRoles(ctx, of.Name, api.RolesRequest{Roles: grants, ExpectedVersion: user.Version, Reason: of.Reason})
	if err != nil {
		return adviseOnUser(err)
	}
	out.Result(user, func() { out.Line("%s now has the roles: %s.", user.Name, formatRoles(user, ", ")) })
	return nil
}

type disableUserCommand struct{ nameArgument }

func (c *disableUserCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	user, err := hotaru.DisableUser(ctx, c.Name, c.Reason)
	if err != nil {
		return adviseOnUser(err)
	}
	out.Result(user, func() { out.Line("Disabled %s.", user.Name) })
	return nil
}

type enableUserCommand struct{ nameArgument }

func (c *enableUserCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	user, err := hotaru.EnableUser(ctx, c.Name, c.Reason)
	if err != nil {
		return adviseOnUser(err)
	}
	out.Result(user, func() { out.Line("Enabled %s.", user.Name) })
	return nil
}

type resetUserPasswordCommand struct {
	nameArgument
	PasswordStdin bool `help:"Read the password from standard input. Default: generated and shown once."`
}

func (c *resetUserPasswordCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	password, err := input.OptionalSecret(ctx, streams.In, c.PasswordStdin)
	if err != nil {
		return err
	}
	user, err := hotaru.ResetPassword(ctx, c.Name, api.ResetPasswordRequest{Password: password, Reason: c.Reason})
	if err != nil {
		return adviseOnUser(err)
	}
	showSecret(out, user, fmt.Sprintf("Set the password of %s.", user.Name), "password", user.Password)
	return nil
}

type deleteUserCommand struct{ nameArgument }

func (c *deleteUserCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.DeleteUser(ctx, c.Name, c.Reason); err != nil {
		return adviseOnUser(err)
	}
	out.Result(map[string]any{"name": c.Name, "deleted": true}, func() { out.Line("Deleted the user %s.", c.Name) })
	return nil
}

// showSecret puts only the secret on standard output, so that a script can take it from there.
func showSecret(out *output.Printer, result any, done, what, secret string) {
	out.Result(result, func() {
		if secret == "" {
			out.Line("%s", done)
			return
		}
		out.Note("%s Keep this %s; it is not shown again.", done, what)
		out.Line("%s", secret)
	})
}
