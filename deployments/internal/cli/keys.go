package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type keysCommand struct {
	List   listKeysCommand  `cmd:"" default:"1" help:"List integration keys. This is the default."`
	Create createKeyCommand `cmd:"" help:"Add a key for some executors."`
	Rotate rotateKeyCommand `cmd:"" help:"Give a key a new secret. The present one stays in force for an overlap."`
	Revoke revokeKeyCommand `cmd:"" help:"Delete a key, which ends its sessions."`
}

func adviseOnKey(err error) error {
	return exit.Advise(err, "`hotaru keys` lists the keys.", exit.NotFound)
}

type listKeysCommand struct{}

func (*listKeysCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	keys, err := fetchList(ctx, out, hotaru.Keys(), 0)
	if err != nil {
		return err
	}
	out.Result(keys, func() {
		var rows [][]string
		for _, key := range keys {
			rows = append(rows, []string{
				key.Name, strings.Join(key.Executors, ","), strings.Join(key.Groups, ","), format.Time(key.CreatedAt),
				format.Time(key.RotatedAt), format.Time(key.FormerUntil),
			})
		}
		out.Table("No keys found.", []string{"NAME", "EXECUTORS", "GROUPS", "CREATED", "ROTATED", "FORMER SECRET UNTIL"}, rows)
	})
	return nil
}

type createKeyCommand struct {
	nameArgument
	Executors   []string `name:"executor" required:"" sep:"none" placeholder:"NAME" help:"An executor that it may register as, or '*'. Repeatable."`
	Groups      []string `name:"group" sep:"none" placeholder:"NAME" help:"A group that it may declare jobs in, or '*'. Repeatable. Default: none."`
	SecretStdin bool     `help:"Read the secret from standard input. Default: generated and shown once."`
}

func (c *createKeyCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	secret, err := input.OptionalSecret(ctx, streams.In, c.SecretStdin)
	if err != nil {
		return err
	}
	key, err := hotaru.CreateKey(ctx, api.KeyRequest{
		Name: c.Name, Executors: c.Executors, Groups: c.Groups, Secret: secret, Reason: c.Reason,
	})
	if err != nil {
		return err
	}
	showSecret(out, key, fmt.Sprintf("Created the key %s.", key.Name), "secret", key.Secret)
	return nil
}

type rotateKeyCommand struct {
	nameArgument
	Overlap     spec.Duration `placeholder:"DURATION" help:"How long the present secret stays in force; 0s ends it now. Default: 24h."`
	SecretStdin bool          `help:"Read the secret from standard input. Default: generated and shown once."`
}

func (c *rotateKeyCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	secret, err := input.OptionalSecret(ctx, streams.In, c.SecretStdin)
	if err != nil {
		return err
	}
	key, err := hotaru.RotateKey(ctx, c.Name, api.RotateKeyRequest{Secret: secret, Overlap: c.Overlap, Reason: c.Reason})
	if err != nil {
		return adviseOnKey(err)
	}
	showSecret(out, key, format.Join("; its former secret lasts until ", "Rotated the key "+key.Name, format.Time(key.FormerUntil))+".",
		"secret", key.Secret)
	return nil
}

type revokeKeyCommand struct{ nameArgument }

func (c *revokeKeyCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.RevokeKey(ctx, c.Name, c.Reason); err != nil {
		return adviseOnKey(err)
	}
	out.Result(map[string]any{"name": c.Name, "revoked": true},
		func() { out.Line("Revoked the key %s. Its sessions end within seconds.", c.Name) })
	return nil
}
