package admin

import (
	"context"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/argonhash"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/database"
)

// ResetPassword gives a user a generated password, straight in the database, and
// returns it. That ends the user's logins and lockout, and revokes the
// personal tokens. Nodes may be running. The audit log names the actor "host".
func ResetPassword(ctx context.Context, db database.Config, user string) (password string, err error) {
	store, err := sqlstore.Open(ctx, db)
	if err != nil {
		return "", err
	}
	defer store.Close()
	reset, err := identity.Users{Reader: store, Accounts: store, Passwords: argonhash.New()}.ResetPasswordFromHost(ctx, user)
	return reset.Password, err
}
