package redisdirectory

import (
	"context"
	_ "embed" // the scripts
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed common.lua
	commonLua string
	//go:embed exchange.lua
	exchangeLua string
	//go:embed withdraw.lua
	withdrawLua string

	exchangeScript = commonLua + exchangeLua
	exchangeHash   = redis.NewScript(exchangeScript).Hash()
	withdrawScript = commonLua + withdrawLua
)

// call is a script's run that go-redis never resends. A Cluster client would
// otherwise repeat it after a timeout, as often as it follows redirections.
type call struct{ *redis.Cmd }

// NoRetry implements redis.Cmder.
func (call) NoRetry() bool { return true }

// newCall takes "eval" and a script, or "evalsha" and its hash.
func newCall(ctx context.Context, verb, script, key string, args ...any) call {
	cmd := redis.NewCmd(ctx, append([]any{verb, script, 1, key}, args...)...)
	cmd.SetFirstKeyPos(3)
	return call{cmd}
}

// run makes the calls in one round trip to each node. Each call has its own result.
func (d *Directory) run(ctx context.Context, calls []call) {
	_, err := d.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, c := range calls {
			_ = pipe.Process(ctx, c) // only queues
		}
		return nil
	})
	if err == nil {
		return
	}
	for _, c := range calls {
		if c.Err() == nil && c.Val() == nil { // never sent
			c.SetErr(err)
		}
		// Redis quotes the arguments of a command that it lacks, and AUTH's is the password.
		if cause, _, quotes := strings.Cut(fmt.Sprint(c.Err()), ", with args beginning with"); quotes {
			c.SetErr(errors.New(cause))
		}
	}
	// A node that hangs sends no redirection, so ask the cluster who has replaced it.
	if cluster, ok := d.client.(*redis.ClusterClient); ok {
		cluster.ReloadState(ctx)
	}
}
