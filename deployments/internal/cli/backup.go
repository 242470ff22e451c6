package cli

import (
	"context"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/serve/backup"
)

type backupCommand struct {
	Folder string `arg:"" help:"The folder to create."`
	storeFlags
}

func (c *backupCommand) Run(ctx context.Context, out *output.Printer) error {
	switch {
	case c.Folder == "":
		return exit.Invalidf("the folder's name is empty")
	case c.DatabaseURL != "":
		return exit.Invalidf("this command copies SQLite; back up PostgreSQL with " +
			"`pg_dump --format=custom --schema=scheduler --schema=admin`")
	}
	if _, err := c.existingStore(); err != nil {
		return err
	}
	out.Status("Copying %s...", c.DataDir)
	size, err := backup.Take(ctx, c.DataDir, c.Folder)
	if err != nil {
		return backupFailure(err)
	}
	out.Result(map[string]any{"folder": c.Folder, "bytes": size}, func() {
		out.Line("Copied %s to %s (%.1f MiB).", c.DataDir, c.Folder, float64(size)/(1<<20))
		out.Note("Keep it private: it holds secret parameters, and the key that signs logins.")
	})
	return nil
}
