package query

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
)

// Cordons reads the cordons.
type Cordons struct{ Store engine.RulesStore }

// List returns the newest first.
func (c Cordons) List(ctx context.Context) ([]api.Cordon, error) {
	records, err := c.Store.Cordons(ctx)
	var views []api.Cordon
	for i := range records {
		views = append(views, records[i].View())
	}
	return views, err
}
