package admin_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/testserver"
)

// onTwoNodes runs a test on two nodes that share each kind of database.
func onTwoNodes(t *testing.T, test func(t *testing.T, one, two *node)) {
	testserver.Databases(t, func(t *testing.T, db database.Config) { test(t, startReady(t, db), startReady(t, db)) })
}

func TestLoginDoesNotSayWhichPartIsWrong(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n := startReady(t, db)
		for _, attempt := range [][2]string{{"admin", "wrong"}, {"admin", ""}, {"nobody", password}, {"", ""}, {"ad\x00min", password}} {
			_, err := n.admin.Login(t.Context(), attempt[0], attempt[1])
			wantProblem(t, err, http.StatusUnauthorized, "the user name or the password is wrong")
		}
	})
}

func TestAChangeOfAccessAppliesAtOnceOnEveryNodeToTokensAlreadyIssued(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, one, two *node) {
		ctx := t.Context()
		two.scheduler.put("invoice", "billing")
		user := two.with(one.addUser(t, "u", "operator", "billing").Token)
		check(t, errOf(user.Pause(ctx, "invoice", api.PauseRequest{})))

		viewer := []api.Grant{{Group: "billing", Role: "viewer"}}
		check(t, errOf(one.admin.SetRoles(ctx, "u", api.RolesRequest{Roles: viewer})))
		wantProblem(t, errOf(user.Pause(ctx, "invoice", api.PauseRequest{})), http.StatusForbidden, "may not operate")
		me, err := user.Me(ctx)
		check(t, err)
		equal(t, me.Roles, viewer)

		check(t, one.admin.DeleteUser(ctx, "u", ""))
		wantProblem(t, errOf(user.Job(ctx, "invoice")), http.StatusUnauthorized, "no longer exists")
		one.addUser(t, "u", "operator", "billing")
		wantProblem(t, errOf(user.Job(ctx, "invoice")), http.StatusUnauthorized, "log in again")
	})
}

func TestDisablingAUserEndsLoginsForGoodAndHoldsPersonalTokens(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, one, two *node) {
		ctx := t.Context()
		user := two.with(one.addUser(t, "u", "viewer", "billing").Token)
		token, err := user.CreateToken(ctx, api.TokenRequest{Name: "ci"})
		check(t, err)

		check(t, errOf(one.admin.DisableUser(ctx, "u", "left")))
		wantProblem(t, errOf(user.Me(ctx)), http.StatusUnauthorized, "disabled")
		wantProblem(t, errOf(user.Refresh(ctx)), http.StatusUnauthorized, "disabled")
		wantProblem(t, errOf(two.with(token.Secret).Me(ctx)), http.StatusUnauthorized, "disabled")
		wantProblem(t, errOf(user.Login(ctx, "u", password)), http.StatusUnauthorized, "the user name or the password is wrong")

		check(t, errOf(one.admin.EnableUser(ctx, "u", "")))
		wantProblem(t, errOf(user.Me(ctx)), http.StatusUnauthorized, "log in again")
		check(t, errOf(two.with(token.Secret).Me(ctx)))
		two.login(t, "u", password)
	})
}

func TestWrongPasswordsAreCountedAcrossNodesUntilTheWindowEnds(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, one, two *node) {
		one.addUser(t, "u", "", "")
		for range 5 {
			for _, n := range []*node{one, two} {
				wantProblem(t, errOf(n.admin.Login(t.Context(), "u", "a guess")), http.StatusUnauthorized, "wrong")
			}
		}
		got := send(t, one.admin, http.MethodPost, "/api/v1/login", fmt.Sprintf(`{"username": "u", "password": %q}`, password))
		wantProblem(t, got.problem(t), http.StatusTooManyRequests, "too many wrong passwords")
		if seconds, err := strconv.Atoi(got.header.Get("Retry-After")); err != nil || seconds < 1 || seconds > 300 {
			t.Errorf("Retry-After: %q", got.header.Get("Retry-After"))
		}
		equal(t, summaries(auditLog(t, one.admin, client.AuditFilter{Actor: "anonymous"})),
			slices.Repeat([]string{"anonymous user.login u (from 127.0.0.1) refused"}, 11))
		two.login(t, "admin", password)

		one.exec(t, `UPDATE login_failures SET ends_at = ends_at - $1`, (5 * time.Minute).Microseconds())
		two.login(t, "u", password)

		// A window that was opened while the clock was a year ahead is over too.
		one.exec(t, `UPDATE login_failures SET ends_at = ends_at + $1`, (365 * 24 * time.Hour).Microseconds())
		wantProblem(t, errOf(one.admin.Login(t.Context(), "u", "a guess")), http.StatusUnauthorized, "wrong")
	})
}

func TestTheLastAdminStays(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	// Neither a disabled admin nor that of one group can stand in.
	n.addUser(t, "partial", "admin", "billing")
	n.addUser(t, "second", "admin", api.All)
	check(t, errOf(n.admin.DisableUser(ctx, "second", "")))
	for _, err := range []error{
		n.admin.DeleteUser(ctx, "admin", ""),
		errOf(n.admin.DisableUser(ctx, "admin", "")),
		errOf(n.admin.SetRoles(ctx, "admin", api.RolesRequest{Roles: []api.Grant{{Group: "billing", Role: "admin"}}})),
	} {
		wantProblem(t, err, http.StatusConflict, "last admin")
	}
	check(t, errOf(n.admin.EnableUser(ctx, "second", "")))
	check(t, n.admin.DeleteUser(ctx, "admin", ""))
}

func TestOfTwoAdminsWhoStepDownTogetherOneStays(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, one, two *node) {
		ctx := t.Context()
		admins, names := []*client.Client{one.admin, two.addUser(t, "second", "admin", api.All)}, []string{"admin", "second"}
		for range 10 {
			errs := make([]error, 2)
			var both sync.WaitGroup
			for i, as := range admins {
				both.Go(func() { _, errs[i] = as.SetRoles(ctx, names[i], api.RolesRequest{}) })
			}
			both.Wait()
			left := slices.Index(errs, nil)
			if left < 0 {
				t.Fatalf("neither could: %v", errs)
			}
			wantProblem(t, errs[1-left], http.StatusConflict, "last admin")
			check(t, errOf(admins[1-left].SetRoles(ctx, names[left], api.RolesRequest{Roles: []api.Grant{{Group: api.All, Role: "admin"}}})))
		}
	})
}

func TestChangingAPasswordTakesTheOldOneAndEndsTheOtherLogins(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	const next = "another long password"
	wantProblem(t, errOf(n.admin.ChangePassword(ctx, api.ChangePasswordRequest{Current: "a guess", Password: next})), http.StatusForbidden, "current password is wrong")
	login, err := n.admin.ChangePassword(ctx, api.ChangePasswordRequest{Current: password, Password: next})
	check(t, err)
	check(t, errOf(n.with(login.Token).Me(ctx)))
	wantProblem(t, errOf(n.admin.Me(ctx)), http.StatusUnauthorized, "log in again")
	wantProblem(t, errOf(n.admin.Login(ctx, "admin", password)), http.StatusUnauthorized, "wrong")
	n.login(t, "admin", next)
}

func TestALostPasswordIsResetFromTheHostWhileNodesRun(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n, ctx := startReady(t, db), t.Context()
		token, err := n.admin.CreateToken(ctx, api.TokenRequest{Name: "ci"})
		check(t, err)
		wantProblem(t, errOf(n.admin.Login(ctx, "admin", "a guess")), http.StatusUnauthorized, "wrong")
		n.exec(t, `UPDATE login_failures SET failures = 1000`)
		wantProblem(t, errOf(n.admin.Login(ctx, "admin", password)), http.StatusTooManyRequests, "too many")

		generated, err := admin.ResetPassword(ctx, db, "admin")
		check(t, err)
		wantProblem(t, errOf(n.admin.Me(ctx)), http.StatusUnauthorized, "log in again")
		wantProblem(t, errOf(n.with(token.Secret).Me(ctx)), http.StatusUnauthorized, "revoked")
		equal(t, summaries(auditLog(t, n.login(t, "admin", generated), client.AuditFilter{Actor: "host"})), []string{"host user.reset-password admin"})

		if _, err := admin.ResetPassword(ctx, db, "nobody"); !fault.Is(err, fault.NotFound) {
			t.Errorf("for an unknown user: %v", err)
		}
	})
}

func TestAPersonalTokenHasItsUsersRolesUntilItIsRevokedOrExpires(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, one, two *node) {
		ctx := t.Context()
		two.scheduler.put("invoice", "billing")
		user := one.addUser(t, "u", "viewer", "billing")
		create := func() *client.Client {
			token, err := user.CreateToken(ctx, api.TokenRequest{Name: "ci", ExpiresIn: "1h"})
			check(t, err)
			equal(t, token.ExpiresAt.Sub(token.CreatedAt), time.Hour)
			return two.with(token.Secret)
		}
		script := create()
		check(t, errOf(script.Job(ctx, "invoice")))
		wantProblem(t, errOf(script.Pause(ctx, "invoice", api.PauseRequest{})), http.StatusForbidden, `user "u" may not operate`)
		wantProblem(t, errOf(script.CreateToken(ctx, api.TokenRequest{Name: "heir"})), http.StatusForbidden, "a personal token cannot")
		wantProblem(t, errOf(script.Refresh(ctx)), http.StatusForbidden, "a personal token cannot")
		wantProblem(t, errOf(user.CreateToken(ctx, api.TokenRequest{Name: "ci"})), http.StatusConflict, "already")

		peer := one.addUser(t, "peer", "admin", "billing")
		wantProblem(t, errOf(peer.Tokens("u").Page(ctx, 0, "")), http.StatusForbidden, "tokens of others")
		wantProblem(t, peer.RevokeToken(ctx, "u", "ci", ""), http.StatusForbidden, "tokens of others")
		wantProblem(t, peer.RevokeToken(ctx, "", "ci", ""), http.StatusNotFound, "no token")
		page, err := one.admin.Tokens("u").Page(ctx, 0, "")
		check(t, err)
		equal(t, len(page.Items), 1)

		check(t, one.admin.RevokeToken(ctx, "u", "ci", "leaked"))
		wantProblem(t, errOf(script.Me(ctx)), http.StatusUnauthorized, "revoked or expired")
		script = create()
		one.exec(t, `UPDATE tokens SET expires_at = created_at`)
		wantProblem(t, errOf(script.Me(ctx)), http.StatusUnauthorized, "revoked or expired")
		check(t, errOf(create().Me(ctx)))
	})
}
