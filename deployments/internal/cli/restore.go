package cli

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/serve/backup"
	scheduler "github.com/hotaru/hotaru/scheduler-svc"
	"github.com/hotaru/hotaru/shared/database"
)

type restoreCommand struct {
	Folder  string `arg:"" optional:"" help:"A folder that backup made."`
	InPlace bool   `help:"Copy nothing: prepare a store that was put back by other means, such as pg_restore. Stop every node first."`
	storeFlags
}

type restoreResult struct {
	Held bool `json:"held"`
	// Replaced is the folder that the former data was moved to.
	Replaced string `json:"replaced,omitempty"`
}

func (c *restoreCommand) Run(ctx context.Context, out *output.Printer) (err error) {
	result := restoreResult{Held: true}
	out.Status("Restoring...")
	switch {
	case c.InPlace == (c.Folder != ""):
		return exit.Invalidf("expected the folder of a backup, or else --in-place")
	case c.InPlace:
		err = c.prepareInPlace(ctx)
	case c.DatabaseURL != "":
		return exit.Invalidf("a folder cannot be restored into PostgreSQL; use pg_restore, and then `hotaru restore --in-place`")
	default:
		result.Replaced, err = c.copyBack(ctx)
	}
	if err != nil {
		return backupFailure(err)
	}
	out.Result(result, func() {
		out.Line("Restored. The fencing tokens are raised, and firing is held.")
		if result.Replaced != "" {
			out.Line("The data that it replaces is in %s.", result.Replaced)
		}
		out.Note("Start Hotaru, repeat the changes made since the backup, revocations too, and run `hotaru cluster release`.")
	})
	return nil
}

func (c *restoreCommand) prepareInPlace(ctx context.Context) error {
	store, err := c.existingStore()
	if err != nil {
		return err
	}
	if store.URL == "" {
		lock, err := backup.Lock(store.DataDir)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	return markRestored(ctx, store)
}

func (c *restoreCommand) copyBack(ctx context.Context) (replaced string, err error) {
	// Locking creates the data folder, which a mistyped backup should not.
	if err := backup.Check(c.Folder); err != nil {
		return "", err
	}
	lock, err := backup.Lock(c.DataDir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	return backup.Restore(ctx, c.Folder, c.DataDir, func(draft string) error { return markRestored(ctx, database.Config{DataDir: draft}) })
}

func markRestored(ctx context.Context, store database.Config) error {
	if err := scheduler.MarkRestored(ctx, store); err != nil {
		return fmt.Errorf("raise the tokens and hold firing: %w", err)
	}
	return nil
}
