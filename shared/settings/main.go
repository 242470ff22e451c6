package settings

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// Interrupted returns a context that the first SIGINT, SIGTERM or SIGHUP ends. A second kills.
func Interrupted() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Handling an ignored SIGHUP would undo nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// Service is a server's flags.
type Service interface {
	Run(context.Context) error
	Logger() *slog.Logger
}

// Main fills a service's flags from the command line and the environment, and runs it.
func Main(description string, service Service) {
	ctx := Interrupted()
	parsed := kong.Parse(service, kong.Description(description))
	go TuneGC(ctx)
	if err := RunWithStopLimit(ctx, service.Logger(), service.Run); ctx.Err() == nil {
		parsed.FatalIfErrorf(err)
	}
}
