package console

import (
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

const keysPath = "/settings/keys"

func (s *server) keys(r *request) (page, error) {
	keys, err := s.Keys.List(r.ctx, r.caller, r.largePaging())
	return page{Template: "keys", Title: r.T("Integration keys"), Data: keys}, err
}

func (r *request) optionalSecret() field {
	return field{
		Name: "secret", Label: r.T("Secret"), Kind: passwordField,
		Hint: r.T("One that a team already has. Leave it empty to have one generated."),
	}
}

func (s *server) createKey(r *request) (*form, error) {
	return &form{
		Title: r.T("New key"), Submit: r.T("Create"), Back: keysPath,
		Fields: []field{
			{Name: "name", Label: r.T("Name"), Required: true},
			{
				Name: "executors", Label: r.T("Executors that it may register as"), Kind: listField, Required: true,
				Hint: r.T("One on each line, or * for all."),
			},
			{
				Name: "groups", Label: r.T("Groups that it may declare jobs in"), Kind: listField,
				Hint: r.T("One on each line, or * for all."),
			},
			r.optionalSecret(), r.reasonField(),
		},
		Do: func(in *input) (formResult, error) {
			key, err := s.Keys.Create(r.ctx, r.caller, api.KeyRequest{
				Name: in.text("name"), Executors: in.list("executors"), Groups: in.list("groups"),
				Secret: in.text("secret"), Reason: in.text("reason"),
			})
			return formResult{Message: r.T("Give it to the executors as HOTARU_INTEGRATION_KEY."), Secret: key.Secret}, err
		},
	}, r.requireAdmin(identity.ActionCreateKey, "")
}

func (s *server) rotateKey(r *request) (*form, error) {
	name, f := r.namedForm(keysPath, r.T("Rotate"), "")
	f.Fields = []field{
		{Name: "overlap", Label: r.T("The present secret works for"), Placeholder: "24h", Hint: r.T("0s ends it now.")},
		r.optionalSecret(), r.reasonField(),
	}
	f.Do = func(in *input) (formResult, error) {
		key, err := s.Keys.Rotate(r.ctx, r.caller, name, api.RotateKeyRequest{
			Secret: in.text("secret"), Overlap: spec.Duration(in.text("overlap")), Reason: in.text("reason"),
		})
		return formResult{Message: r.T("Give it to the executors as HOTARU_INTEGRATION_KEY."), Secret: key.Secret}, err
	}
	return &f, r.requireAdmin(identity.ActionRotateKey, name)
}

func (s *server) revokeKey(r *request) (*form, error) {
	name, f := r.namedForm(keysPath, r.T("Revoke"), r.T("Executors that use it are disconnected, and their jobs wait."))
	f.Danger = true
	do := func(reason string) error { return s.Keys.Revoke(r.ctx, r.caller, name, reason) }
	return r.reasonForm(f, r.T("Revoked."), do), r.requireAdmin(identity.ActionRevokeKey, name)
}
