package cli

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type tokensCommand struct {
	List   listTokensCommand  `cmd:"" default:"withargs" help:"List personal API tokens. This is the default."`
	Create createTokenCommand `cmd:"" help:"Create a token with your roles, for HOTARU_TOKEN."`
	Revoke revokeTokenCommand `cmd:"" help:"Delete a token."`
}

type listTokensCommand struct {
	User string `help:"Whose. Default: your own."`
}

func (c *listTokensCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	tokens, err := fetchList(ctx, out, hotaru.Tokens(c.User), 0)
	if err != nil {
		return adviseOnUser(err)
	}
	out.Result(tokens, func() {
		var rows [][]string
		for _, token := range tokens {
			rows = append(rows, []string{token.Name, token.User, format.Time(token.CreatedAt), format.Time(token.ExpiresAt)})
		}
		out.Table("No tokens found. `hotaru tokens create NAME` makes one.", []string{"NAME", "USER", "CREATED", "EXPIRES"}, rows)
	})
	return nil
}

type createTokenCommand struct {
	nameArgument
	ExpiresIn spec.Duration `placeholder:"DURATION" help:"How long it lasts. Default: 90d."`
}

func (c *createTokenCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	token, err := hotaru.CreateToken(ctx, api.TokenRequest{Name: c.Name, ExpiresIn: c.ExpiresIn, Reason: c.Reason})
	if err != nil {
		return err
	}
	showSecret(out, token, fmt.Sprintf("Created the token %s, which lasts until %s.", token.Name, format.Time(token.ExpiresAt)), "secret",
		token.Secret)
	return nil
}

type revokeTokenCommand struct {
	nameArgument
	User string `help:"Whose. Default: your own."`
}

func (c *revokeTokenCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.RevokeToken(ctx, c.User, c.Name, c.Reason); err != nil {
		return exit.Advise(err, "`hotaru tokens` lists the tokens.", exit.NotFound)
	}
	out.Result(map[string]any{"name": c.Name, "revoked": true}, func() { out.Line("Revoked the token %s.", c.Name) })
	return nil
}
