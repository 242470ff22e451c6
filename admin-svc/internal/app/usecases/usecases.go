// Package usecases gathers what the API and the console both offer.
package usecases

import (
	"context"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
)

// All is every use case that can be reached from outside.
type All struct {
	Logins     app.Logins
	Users      app.Users
	Tokens     app.Tokens
	Keys       app.Keys
	Audit      app.Audit
	Jobs       app.Jobs
	Executions app.Executions
	Bulk       app.Bulk
	Calendars  app.Calendars
	Zones      *app.Zones
	Cluster    app.Cluster
	Doctor     app.Doctor
	Alerts     *alerts.Service
	Firefly    app.Firefly
	// Ready returns a fault that names what the node lacks.
	Ready func(context.Context) error
}
