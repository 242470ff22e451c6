// Package casbinpolicy decides access with Casbin: roles, with groups as domains.
package casbinpolicy

import (
	"fmt"

	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
)

const rules = `
[request_definition]
r = sub, dom, act

[policy_definition]
p = sub, act

[role_definition]
g = _, _, _

[policy_effect]
e = some(where (p.eft == allow))

[matchers]
m = r.act == p.act && (g(r.sub, p.sub, r.dom) || g(r.sub, p.sub, "all"))
`

// Policy implements identity.Policy. It loads one user's bindings into an enforcer
// of their own, so there is no shared copy to lock or to go stale.
type Policy struct{}

// Rights implements identity.Policy.
func (Policy) Rights(user identity.User) (identity.Rights, error) {
	parsed, err := model.NewModelFromString(rules)
	if err != nil {
		return nil, fmt.Errorf("read the model: %w", err)
	}
	enforcer, err := casbin.NewEnforcer(parsed)
	if err != nil {
		return nil, fmt.Errorf("make an enforcer: %w", err)
	}
	// Without the prefixes, a user named like a role would have that role.
	subject := "user:" + user.Name
	for _, binding := range user.Bindings {
		role := "role:" + string(binding.Role)
		if _, err := enforcer.AddGroupingPolicy(subject, role, domain(binding.Group)); err != nil {
			return nil, fmt.Errorf("bind %s: %w", role, err)
		}
		for _, permission := range identity.Permissions[binding.Role] {
			if _, err := enforcer.AddPolicy(role, string(permission)); err != nil {
				return nil, fmt.Errorf("let %s %s: %w", role, permission, err)
			}
		}
	}
	return rights{enforcer: enforcer, subject: subject}, nil
}

func domain(group string) string {
	if group == identity.AllGroups {
		return "all"
	}
	return "group:" + group
}

type rights struct {
	enforcer *casbin.Enforcer
	subject  string
}

func (r rights) Allows(permission identity.Permission, group string) bool {
	allowed, err := r.enforcer.Enforce(r.subject, domain(group), string(permission))
	return err == nil && allowed
}
