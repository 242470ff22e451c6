package console

import (
	"net/url"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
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

// account is the visitor's own, or for an admin, that of the user in the query.
func (s *server) account(v *visit) (_ page, err error) {
	data := accountPage{User: v.Me(), Own: true}
	if name := v.Query("user"); name != "" && name != data.Name {
		data.User, err = s.Users.Get(v.ctx, v.caller, name)
		if err != nil {
			return page{}, err
		}
		data.Own = false
	}
	data.Tokens, err = s.Tokens.List(v.ctx, v.caller, data.Name, v.whole())
	return page{Template: "account", Title: v.T("Account"), Data: data}, err
}

func (s *server) changePassword(v *visit) (*form, error) {
	return &form{
		Title: v.T("Change password"), Submit: v.T("Change password"), Back: "/settings", Intro: v.T("Your other sessions end. Your tokens stay in force."),
		Fields: []field{
			{Name: "current", Label: v.T("Current password"), Kind: passwordField, Required: true},
			{Name: "password", Label: v.T("New password"), Kind: passwordField, Required: true, Hint: v.T("At least 12 characters.")},
			{Name: "again", Label: v.T("New password again"), Kind: passwordField, Required: true},
		},
		Do: func(in *input) (outcome, error) {
			if in.verbatim("again") != in.verbatim("password") {
				in.faults.Add("again", "%s", v.T("The two passwords differ."))
				return outcome{}, in.faults.Err()
			}
			login, err := s.Logins.ChangePassword(v.ctx, v.caller, api.ChangePasswordRequest{Current: in.verbatim("current"), Password: in.verbatim("password")}, httpserve.Peer(v.r))
			if err == nil {
				v.keepSession(login)
			}
			return outcome{Message: v.T("Your password is changed.")}, err
		},
	}, nil
}

func (s *server) createToken(v *visit) (*form, error) {
	return &form{
		Title: v.T("New token"), Submit: v.T("Create"), Back: "/settings", Intro: v.T("A personal token lets the CLI or a script act with your roles."),
		Fields: []field{{Name: "name", Label: v.T("Name"), Required: true}, {Name: "expiresIn", Label: v.T("Expires in"), Placeholder: "90d"}, v.reasonField()},
		Do: func(in *input) (outcome, error) {
			token, err := s.Tokens.Create(v.ctx, v.caller, api.TokenRequest{Name: in.text("name"), ExpiresIn: spec.Duration(in.text("expiresIn")), Reason: in.text("reason")})
			return outcome{Message: v.T("Set it as HOTARU_TOKEN."), Secret: token.Secret}, err
		},
	}, nil
}

func (s *server) revokeToken(v *visit) (_ *form, err error) {
	user, name := v.query.Get("user"), v.query.Get("name")
	if user != v.Me().Name {
		err = v.administer("token.revoke", user)
	}
	f := form{Title: v.T("Revoke"), Submit: v.T("Revoke"), Subject: name, Danger: true, Back: "/settings?user=" + url.QueryEscape(user), Intro: v.T("It stops working at once.")}
	return v.confirmation(f, v.T("Revoked."), func(reason string) error { return s.Tokens.Revoke(v.ctx, v.caller, user, name, reason) }), err
}

func (s *server) users(v *visit) (page, error) {
	users, err := s.Users.List(v.ctx, v.caller, v.whole())
	return page{Template: "users", Title: v.T("Users"), Data: users}, err
}

func (v *visit) rolesField() field {
	return field{
		Name: "roles", Label: v.T("Roles"), Kind: pairsField, Placeholder: v.T("Group"),
		Hint:    v.T("By group; * stands for all. A viewer reads, an operator also runs and pauses, an editor also edits, and an admin of all groups does everything."),
		Options: v.options("", string(app.Viewer), string(app.Operator), string(app.Editor), string(app.Admin)),
	}
}

func (in *input) roles() []api.Grant {
	grants := []api.Grant{}
	for _, row := range pairsOf(in.values, "roles") {
		grants = append(grants, api.Grant{Group: strings.TrimSpace(row.Name), Role: row.Value})
	}
	return grants
}

func (v *visit) optionalPassword() field {
	return field{Name: "password", Label: v.T("Password"), Kind: passwordField, Hint: v.T("At least 12 characters. Leave it empty to have one generated.")}
}

func (s *server) createUser(v *visit) (*form, error) {
	f := &form{
		Title: v.T("New user"), Submit: v.T("Create"), Back: usersPath, Values: url.Values{},
		Fields: []field{{Name: "name", Label: v.T("Name"), Required: true}, v.optionalPassword(), v.rolesField(), v.reasonField()},
		Do: func(in *input) (outcome, error) {
			user, err := s.Users.Create(v.ctx, v.caller, api.UserRequest{Name: in.text("name"), Password: in.verbatim("password"), Roles: in.roles(), Reason: in.text("reason")})
			return outcome{Message: v.T("%s can log in.", user.Name), Secret: user.Password}, err
		},
	}
	setPairs(f.Values, "roles", map[string]string{api.All: string(app.Viewer)})
	return f, v.administer("user.create", "")
}

func (s *server) setRoles(v *visit) (*form, error) {
	name, f := v.named(usersPath, v.T("Roles"), "")
	user, err := s.Users.Get(v.ctx, v.caller, name)
	roles := map[string]string{}
	for _, grant := range user.Roles {
		roles[grant.Group] = grant.Role
	}
	setPairs(f.Values, "roles", roles)
	f.Submit, f.Fields = v.T("Save"), []field{v.rolesField(), v.reasonField()}
	f.expect(user.Version)
	f.Do = func(in *input) (outcome, error) {
		_, err := s.Users.SetRoles(v.ctx, v.caller, name, api.RolesRequest{Roles: in.roles(), ExpectedVersion: in.expected(), Reason: in.text("reason")})
		return outcome{Message: v.T("Saved.")}, err
	}
	return &f, err
}

func (s *server) resetPassword(v *visit) (*form, error) {
	name, f := v.named(usersPath, v.T("Reset password"), v.T("The user's sessions end."))
	f.Fields = []field{v.optionalPassword(), v.reasonField()}
	f.Do = func(in *input) (outcome, error) {
		user, err := s.Users.ResetPassword(v.ctx, v.caller, name, api.ResetPasswordRequest{Password: in.verbatim("password"), Reason: in.text("reason")})
		return outcome{Message: v.T("The password of %s is reset.", name), Secret: user.Password}, err
	}
	return &f, v.administer("user.reset-password", name)
}

func (s *server) setDisabled(disabled bool) func(*visit) (*form, error) {
	return func(v *visit) (*form, error) {
		name, f := v.named(usersPath, v.T("Enable"), v.T("The user can log in again."))
		action := "user.enable"
		if disabled {
			_, f = v.named(usersPath, v.T("Disable"), v.T("The user's sessions and tokens stop working at once."))
			action, f.Danger = "user.disable", true
		}
		return v.confirmation(f, v.T("Saved."), func(reason string) error {
			_, err := s.Users.SetDisabled(v.ctx, v.caller, name, disabled, reason)
			return err
		}), v.administer(action, name)
	}
}

func (s *server) deleteUser(v *visit) (*form, error) {
	return v.deletion(usersPath, "user.delete", v.T("The user's sessions and tokens stop working at once."), s.Users.Delete)
}
