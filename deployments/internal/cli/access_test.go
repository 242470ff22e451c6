package cli_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

func TestOnlyANewSecretGoesToStandardOutput(t *testing.T) {
	serve(t, routes{
		"POST /users":  wantBody(t, api.UserRequest{Name: "x", Roles: []api.Grant{{Group: "a=b", Role: "viewer"}}}, reply(api.UserWithPassword{Password: "s3cret"})),
		"POST /tokens": wantBody(t, api.TokenRequest{Name: "x", ExpiresIn: "7d"}, reply(api.TokenWithSecret{Secret: "s3cret"})),
		"POST /keys":   wantBody(t, api.KeyRequest{Name: "x", Executors: []string{"e", "f"}, Groups: []string{"*"}}, reply(api.KeyWithSecret{Secret: "s3cret"})),

		"POST /keys/x/rotate": wantBody(t, api.RotateKeyRequest{Overlap: "0s"}, reply(api.KeyWithSecret{Secret: "s3cret"})),
	})
	for _, args := range [][]string{
		{"users", "create", "x", "--role", "a=b=viewer"},
		{"tokens", "create", "x", "--expires-in", "7d"},
		{"keys", "create", "x", "--executor", "e", "--executor", "f", "--group", "*"},
		{"keys", "rotate", "x", "--overlap", "0s"},
	} {
		if o := run(args...).expect(t, 0, "not shown again"); o.stdout != "s3cret\n" {
			t.Errorf("%v printed %q", args, o.stdout)
		}
	}
	run("users", "create", "x", "--role", "viewer").expect(t, 2, "GROUP=ROLE")
	run("users", "create", "x", "--password-stdin").expect(t, 2, "as one line")
}

func TestAChangeOfRolesKeepsThoseOfOtherGroups(t *testing.T) {
	orders := api.Grant{Group: "orders", Role: "viewer"}
	serve(t, routes{
		"GET /users/ada": reply(api.User{Roles: []api.Grant{{Group: "billing", Role: "admin"}, orders}}),
		"PUT /users/ada/roles": inTurn(
			wantBody(t, api.RolesRequest{Roles: []api.Grant{orders, {Group: "billing", Role: "operator"}}}, reply(api.User{})),
			wantBody(t, api.RolesRequest{Roles: []api.Grant{orders}}, reply(api.User{})),
		),
	})
	run("users", "grant", "ada", "billing=operator").expect(t, 0)
	run("users", "revoke", "ada", "billing").expect(t, 0)
	run("users", "revoke", "ada", "biling").expect(t, 3, "only: billing=admin, orders=viewer")
}

func TestAnAgeingLoginIsRenewedSavedAndEndedByLogout(t *testing.T) {
	now := time.Now().Unix()
	ageing := "h." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"iat": %d, "exp": %d}`, now-600, now+600)) + ".s"
	handlers := guarded(t)
	handlers["POST /login"] = reply(api.Login{Token: ageing})
	handlers["POST /login/refresh"] = inTurn(reply(api.Login{Token: "renewed"}), refuse(http.StatusUnauthorized, "renewed twice"))
	serve(t, handlers)
	pipe("x", "login", "--password-stdin").expect(t, 0)
	run("jobs").expect(t, 5, "[Bearer renewed]")
	run("jobs").expect(t, 5, "[Bearer renewed]")
	run("logout").expect(t, 0, "Logged out")
	run("jobs").expect(t, 5, "[]")
}

func TestAChangeOfPasswordSavesTheNewLogin(t *testing.T) {
	handlers := guarded(t)
	handlers["POST /me/password"] = wantBody(t, api.ChangePasswordRequest{Current: "old", Password: "new"}, reply(api.Login{Token: "later"}))
	serve(t, handlers)
	pipe("old\r\nnew\r\n", "password", "--password-stdin").expect(t, 0)
	run("jobs").expect(t, 5, "[Bearer later]")
	pipe("new\n", "password", "--password-stdin").expect(t, 2, "a line each")
}

func TestTheAuditLogShowsRefusalsAndChanges(t *testing.T) {
	serve(t, routes{"GET /audit": wantQuery(t, map[string]string{"actor": "user:ada", "subject": "a"}, page(
		api.AuditEntry{Action: "job.delete", Refusal: "not allowed", Reason: "tidy"},
		api.AuditEntry{
			Action: "job.update", Before: json.RawMessage(`{"id":"a","retry":{"attempts":1},"owner":"x"}`), After: json.RawMessage(`{"id":"a","retry":{"attempts":3}}`),
		},
	))})
	run("audit", "--actor", "ada", "--job", "a").expect(t, 0, "refused: not allowed; tidy")
	run("audit", "--actor", "user:ada", "--subject", "a", "--changes").expect(t, 0, "job.update\n    - owner: \"x\"\n    ~ retry.attempts: 1 -> 3\n")
}

func TestTheActorsThatAreNoUsersAreAskedForByTheirNames(t *testing.T) {
	for _, actor := range []string{"hotaru", "host", "anonymous", "key:billing"} {
		serve(t, routes{"GET /audit": wantQuery(t, map[string]string{"actor": actor}, page[api.AuditEntry]())})
		run("audit", "--actor", actor).expect(t, 0, "No entries found.")
	}
}
