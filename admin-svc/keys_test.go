package admin_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/testserver"
)

// keysInForce returns what a gateway is told of one key.
func (n *node) keysInForce(t *testing.T, name string) []control.Key {
	t.Helper()
	all, err := control.ListKeys.Call(t.Context(), n.calls, struct{}{})
	check(t, err)
	return slices.DeleteFunc(all.Keys, func(key control.Key) bool { return key.Name != name })
}

func (n *node) declare(t *testing.T, secret string, doc spec.Job) error {
	declaration := control.Declaration{KeyHash: control.HashKey(secret), Executor: doc.Executor, Jobs: []spec.Job{doc}, Update: true}
	return errOf(control.DeclareJobs.Call(t.Context(), n.calls, declaration))
}

func TestAKeyDeclaresOnlyWithinItsScope(t *testing.T) {
	n := startOnSQLite(t)
	n.scheduler.put("theirs", "orders")
	key, err := n.admin.CreateKey(t.Context(), api.KeyRequest{Name: "team", Executors: []string{"biller"}, Groups: []string{"billing"}})
	check(t, err)
	bare, err := n.admin.CreateKey(t.Context(), api.KeyRequest{Name: "bare", Executors: []string{"biller"}})
	check(t, err)
	equal(t, n.keysInForce(t, "team"), []control.Key{{Name: "team", Hash: control.HashKey(key.Secret), Executors: []string{"biller"}}})

	own := spec.Job{ID: "a", Group: "billing", Executor: "biller"}
	for cause, err := range map[string]error{
		`is not for executor "shipper"`: n.declare(t, key.Secret, spec.Job{ID: "a", Group: "billing", Executor: "shipper"}),
		`may not edit group "orders"`:   n.declare(t, key.Secret, spec.Job{ID: "a", Group: "orders", Executor: "biller"}),
		`may not edit job "theirs"`:     n.declare(t, key.Secret, spec.Job{ID: "theirs", Group: "billing", Executor: "biller"}),
		`may not operate job "theirs"`:  n.declare(t, key.Secret, spec.Job{ID: "a", Group: "billing", Executor: "biller", Then: spec.Then{Success: []string{"theirs"}}}),
		`key "bare" may not edit`:       n.declare(t, bare.Secret, own),
	} {
		if !fault.Is(err, fault.Forbidden) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
	equal(t, n.scheduler.changeCount(), 0)
	equal(t, len(auditLog(t, n.admin, client.AuditFilter{Actor: "key:team"})), 4)

	check(t, n.declare(t, key.Secret, own))
	save := lastCall[control.Save](t, n.scheduler)
	equal(t, []any{save.Actor, save.OnlyExecutor, save.OnlyGroups}, []any{"key:team", "biller", []string{"billing"}})
}

func TestAKeyIsRotatedWithOverlapAndRevokedOnEveryNode(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, one, two *node) {
		ctx := t.Context()
		secrets := []string{"the team's own first secret"}
		want := func(inForce ...string) {
			t.Helper()
			equal(t, len(two.keysInForce(t, "team")), len(inForce))
			for i, secret := range secrets {
				err := two.declare(t, secret, spec.Job{ID: "a", Executor: "e"})
				if valid := slices.Contains(inForce, secret); valid && err != nil || !valid && !fault.Is(err, fault.Unauthenticated) {
					t.Errorf("secret %d: %v", i, err)
				}
			}
		}
		rotate := func(overlap spec.Duration) api.Key {
			key, err := one.admin.RotateKey(ctx, "team", api.RotateKeyRequest{Overlap: overlap})
			check(t, err)
			secrets = append(secrets, key.Secret)
			return key.Key
		}
		request := api.KeyRequest{Name: "team", Executors: []string{api.All}, Groups: []string{api.All}, Secret: secrets[0]}
		check(t, errOf(one.admin.CreateKey(ctx, request)))
		request.Name = "twin"
		wantProblem(t, errOf(one.admin.CreateKey(ctx, request)), http.StatusConflict, "already in force")

		key := rotate("")
		equal(t, key.FormerUntil.Sub(key.RotatedAt), 24*time.Hour)
		want(secrets...)
		rotate("1h")
		want(secrets...)
		rotate("0s")
		want(secrets[3])

		rotate("50ms")
		testserver.Eventually(t, 90*time.Second, func() error {
			if len(two.keysInForce(t, "team")) > 1 {
				return errors.New("the overlap lasts")
			}
			return nil
		})
		want(secrets[4])

		rotate("1h")
		check(t, one.admin.RevokeKey(ctx, "team", "leaked"))
		want()
	})
}
