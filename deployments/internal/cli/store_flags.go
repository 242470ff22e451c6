package cli

import (
	"errors"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/serve/backup"
	"github.com/hotaru/hotaru/shared/database"
)

// storeFlags is embedded in each command that goes to the store instead of the API.
// The flags are those of serve, so a command that runs in a server's environment finds its store.
type storeFlags struct {
	DataDir     string `env:"HOTARU_DATA_DIR" default:"hotaru-data" help:"The folder for SQLite, unless there is a database URL."`
	DatabaseURL string `env:"HOTARU_DATABASE_URL" help:"A PostgreSQL URL."`
}

// existingStore refuses a folder with no data, in which opening the store would create an empty one.
func (s storeFlags) existingStore() (database.Config, error) {
	if s.DatabaseURL != "" {
		return database.Config{URL: s.DatabaseURL}, nil
	}
	err := exit.Advise(backupFailure(backup.Check(s.DataDir)), "Give the server's --data-dir or --database-url.", exit.NotFound)
	return database.Config{DataDir: s.DataDir}, err
}

func backupFailure(err error) error {
	switch {
	case errors.Is(err, backup.ErrNoStores):
		return &exit.Error{Code: exit.NotFound, Err: err}
	case errors.Is(err, backup.ErrExists):
		return &exit.Error{Code: exit.Conflict, Err: err, Advice: "A backup replaces nothing. Name a new folder."}
	case errors.Is(err, backup.ErrHalfRestored):
		return &exit.Error{Code: exit.Conflict, Err: err}
	case errors.Is(err, backup.ErrDamaged):
		return &exit.Error{Code: exit.Invalid, Err: err}
	case errors.Is(err, backup.ErrInUse):
		return &exit.Error{Code: exit.Conflict, Err: err, Advice: "Stop it first."}
	}
	return err
}
