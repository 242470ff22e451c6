package admin_test

import (
	"net/http"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
)

func TestPruneTakesOnlySelectedJobsThatAreNotKept(t *testing.T) {
	n := startOnSQLite(t)
	for id, group := range map[string]string{"kept": "billing", "old": "billing", "older": "billing", "theirs": "orders"} {
		n.scheduler.put(id, group)
	}
	ids := func(request api.PruneRequest) (ids []string) {
		plan, err := n.admin.PlanPrune(t.Context(), request)
		check(t, err)
		for _, deletion := range plan.Delete {
			ids = append(ids, deletion.ID)
		}
		return ids
	}
	billing, orders, keep := api.Selector{Group: "billing"}, api.Selector{Group: "orders"}, []api.KeptJob{{ID: "kept", Group: "billing"}}
	equal(t, ids(api.PruneRequest{Selector: billing, Keep: keep}), []string{"old", "older"})
	equal(t, ids(api.PruneRequest{All: true, Keep: keep}), []string{"old", "older", "theirs"})
	equal(t, ids(api.PruneRequest{Selector: orders, Keep: keep, AllowEmpty: true}), []string{"theirs"})

	for _, c := range []struct {
		request api.PruneRequest
		want    string
	}{
		{api.PruneRequest{Selector: orders, Keep: keep}, "all 1 that are would be deleted"},
		{api.PruneRequest{All: true}, "all 4 that are would be deleted"},
		{api.PruneRequest{Keep: keep}, "give either all, or a selector"},
		{api.PruneRequest{Selector: billing, All: true}, "give either all, or a selector"},
	} {
		wantProblem(t, errOf(n.admin.PlanPrune(t.Context(), c.request)), http.StatusBadRequest, c.want)
	}
}
