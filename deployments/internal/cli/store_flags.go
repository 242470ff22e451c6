package cli

import (
	"errors"

	"github.com/hotaru/hotaru/deployments/internal/backup"
	"github.com/hotaru/hotaru/shared/database"
)

// storeFlags is embedded in each command that goes to the store instead of the API.
// They are those of serve, so that a server's environment names that server's store.
type storeFlags struct {
	DataDir     string `env:"HOTARU_DATA_DIR" default:"hotaru-data" help:"The folder for SQLite, unless there is a database URL."`
	DatabaseURL string `env:"HOTARU_DATABASE_URL" help:"A PostgreSQL URL."`
}

// existing refuses a folder with no data, in which opening the store would create an empty one.
func (s storeFlags) existing() (database.Config, error) {
	if s.DatabaseURL != "" {
		return database.Config{URL: s.DatabaseURL}, nil
	}
	err := advise(folderFailure(backup.Check(s.DataDir)), "Give the server's --data-dir or --database-url.", exitNotFound)
	return database.Config{DataDir: s.DataDir}, err
}

func folderFailure(err error) error {
	switch {
	case errors.Is(err, backup.ErrNoStores):
		return &failure{code: exitNotFound, err: err}
	case errors.Is(err, backup.ErrExists):
		return &failure{code: exitConflict, err: err, advice: "A backup replaces nothing. Name a new folder."}
	case errors.Is(err, backup.ErrHalfRestored):
		return &failure{code: exitConflict, err: err}
	case errors.Is(err, backup.ErrDamaged):
		return &failure{code: exitInvalid, err: err}
	case errors.Is(err, backup.ErrInUse):
		return &failure{code: exitConflict, err: err, advice: "Stop it first."}
	}
	return err
}
