package cli

import (
	"context"
	"fmt"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

type resetPasswordCommand struct {
	User string `arg:"" optional:"" default:"admin" help:"Whose password. Default: admin."`
	storeFlags
}

func (c *resetPasswordCommand) Run(ctx context.Context, out *output.Printer) error {
	store, err := c.existingStore()
	if err != nil {
		return err
	}
	password, err := admin.ResetPassword(ctx, store, c.User)
	if fault.Is(err, fault.NotFound) {
		return &exit.Error{Code: exit.NotFound, Err: err}
	} else if err != nil {
		return err
	}
	done := fmt.Sprintf("Set the password of %s, whose logins and personal tokens have ended.", c.User)
	showSecret(out, map[string]string{"name": c.User, "password": password}, done, "password", password)
	return nil
}
