package console

import (
	"net/url"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/httpserve"
)

const usersPath = "/settings/users"

type accountPage struct {
	api.User
	Own    bool
	Tokens api.Page[api.Token]
}

// account is the user's own, or for an admin, that of the user in the query.
func (s *server) account(r *request) (_ page, err error) {
	data := accountPage{User: r.Me(), Own: true}
	if name := r.Query("user"); name != "" && name != data.Name {
		data.User, err = s.Users.Get(r.ctx, r.caller, name)
		if err != nil {
			return page{}, err
		}
		data.Own = false
	}
	data.Tokens, err = s.Tokens.List(r.ctx, r.caller, data.Name, r.largePaging())
	return page{Template: "account", Title: r.T("Account"), Data: data}, err
}

func (s *server) changePassword(r *request) (*form, error) {
	return &form{
		Title: r.T("Change password"), Submit: r.T("Change password"), Back: "/settings",
		Intro: r.T("Your other sessions end. Your tokens stay in force."),
		Fields: []field{
			{Name: "current", Label: r.T("Current password"), Kind: passwordField, Required: true},
			{Name: "password", Label: r.T("New password"), Kind: passwordField, Required: true, Hint: r.T("At least 12 characters.")},
			{Name: "again", Label: r.T("New password again"), Kind: passwordField, Required: true},
		},
		Do: func(in *input) (formResult, error) {
			if in.verbatim("again") != in.verbatim("password") {
				in.faults.Add("again", "form-passwords-differ", "The two passwords differ.")
				return formResult{}, in.faults.Err()
			}
			login, err := s.Logins.ChangePassword(r.ctx, r.caller, api.ChangePasswordRequest{
				Current: in.verbatim("current"), Password: in.verbatim("password"),
			}, httpserve.Peer(r.http))
			if err == nil {
				r.setSessionCookie(login)
			}
			return formResult{Message: r.T("Your password is changed.")}, err
		},
	}, nil
}

func (s *server) createToken(r *request) (*form, error) {
	return &form{
		Title: r.T("New token"), Submit: r.T("Create"), Back: "/settings",
		Intro: r.T("A personal token lets the CLI or a script act with your roles."),
		Fields: []field{
			{Name: "name", Label: r.T("Name"), Required: true},
			{Name: "expiresIn", Label: r.T("Expires in"), Placeholder: "90d"}, r.reasonField(),
		},
		Do: func(in *input) (formResult, error) {
			token, err := s.Tokens.Create(r.ctx, r.caller, api.TokenRequest{
				Name: in.text("name"), ExpiresIn: spec.Duration(in.text("expiresIn")), Reason: in.text("reason"),
			})
			return formResult{Message: r.T("Set it as HOTARU_TOKEN."), Secret: token.Secret}, err
		},
	}, nil
}

func (s *server) revokeToken(r *request) (_ *form, err error) {
	user, name := r.query.Get("user"), r.query.Get("name")
	if user != r.Me().Name {
		err = r.requireAdmin(identity.ActionRevokeToken, user)
	}
	f := form{
		Title: r.T("Revoke"), Submit: r.T("Revoke"), Subject: name, Danger: true,
		Back: "/settings?user=" + url.QueryEscape(user), Intro: r.T("It stops working at once."),
	}
	do := func(reason string) error { return s.Tokens.Revoke(r.ctx, r.caller, user, name, reason) }
	return r.reasonForm(f, r.T("Revoked."), do), err
}

func (s *server) users(r *request) (page, error) {
	users, err := s.Users.List(r.ctx, r.caller, r.largePaging())
	return page{Template: "users", Title: r.T("Users"), Data: users}, err
}

func (r *request) rolesField() field {
	return field{
		Name: "roles", Label: r.T("Roles"), Kind: pairsField, Placeholder: r.T("Group"),
		Hint: r.T("By group; * stands for all. A viewer reads, an operator also runs and pauses, " +
			"an editor also edits, and an admin of all groups does everything."),
		Options: r.options("", string(identity.Viewer), string(identity.Operator), string(identity.Editor), string(identity.Admin)),
	}
}

func (in *input) roles() []api.Grant {
	grants := []api.Grant{}
	for _, row := range pairsOf(in.values, "roles") {
		grants = append(grants, api.Grant{Group: strings.TrimSpace(row.Name), Role: row.Value})
	}
	return grants
}

func (r *request) optionalPassword() field {
	return field{
		Name: "password", Label: r.T("Password"), Kind: passwordField,
		Hint: r.T("At least 12 characters. Leave it empty to have one generated."),
	}
}

func (s *server) createUser(r *request) (*form, error) {
	f := &form{
		Title: r.T("New user"), Submit: r.T("Create"), Back: usersPath, Values: url.Values{},
		Fields: []field{{Name: "name", Label: r.T("Name"), Required: true}, r.optionalPassword(), r.rolesField(), r.reasonField()},
		Do: func(in *input) (formResult, error) {
			user, err := s.Users.Create(r.ctx, r.caller, api.UserRequest{
				Name: in.text("name"), Password: in.verbatim("password"), Roles: in.roles(), Reason: in.text("reason"),
			})
			return formResult{Message: r.T("%s can log in.", user.Name), Secret: user.Password}, err
		},
	}
	setPairs(f.Values, "roles", map[string]string{api.All: string(identity.Viewer)})
	return f, r.requireAdmin(identity.ActionCreateUser, "")
}

func (s *server) setRoles(r *request) (*form, error) {
	name, f := r.namedForm(usersPath, r.T("Roles"), "")
	user, err := s.Users.Get(r.ctx, r.caller, name)
	roles := map[string]string{}
	for _, grant := range user.Roles {
		roles[grant.Group] = grant.Role
	}
	setPairs(f.Values, "roles", roles)
	f.Submit, f.Fields = r.T("Save"), []field{r.rolesField(), r.reasonField()}
	f.expectVersion(user.Version)
	f.Do = func(in *input) (formResult, error) {
		_, err := s.Users.SetRoles(r.ctx, r.caller, name, api.RolesRequest{
			Roles: in.roles(), ExpectedVersion: in.expectedVersion(), Reason: in.text("reason"),
		})
		return formResult{Message: r.T("Saved.")}, err
	}
	return &f, err
}

func (s *server) resetPassword(r *request) (*form, error) {
	name, f := r.namedForm(usersPath, r.T("Reset password"), r.T("The user's sessions end."))
	f.Fields = []field{r.optionalPassword(), r.reasonField()}
	f.Do = func(in *input) (formResult, error) {
		user, err := s.Users.ResetPassword(r.ctx, r.caller, name, api.ResetPasswordRequest{
			Password: in.verbatim("password"), Reason: in.text("reason"),
		})
		return formResult{Message: r.T("The password of %s is reset.", name), Secret: user.Password}, err
	}
	return &f, r.requireAdmin(identity.ActionResetPassword, name)
}

func (s *server) setDisabled(disabled bool) func(*request) (*form, error) {
	return func(r *request) (*form, error) {
		name, f := r.namedForm(usersPath, r.T("Enable"), r.T("The user can log in again."))
		action := identity.ActionEnableUser
		if disabled {
			_, f = r.namedForm(usersPath, r.T("Disable"), r.T("The user's sessions and tokens stop working at once."))
			action, f.Danger = identity.ActionDisableUser, true
		}
		return r.reasonForm(f, r.T("Saved."), func(reason string) error {
			_, err := s.Users.SetDisabled(r.ctx, r.caller, name, disabled, reason)
			return err
		}), r.requireAdmin(action, name)
	}
}

func (s *server) deleteUser(r *request) (*form, error) {
	return r.deleteForm(usersPath, identity.ActionDeleteUser, r.T("The user's sessions and tokens stop working at once."), s.Users.Delete)
}
