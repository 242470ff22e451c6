// Command demo is `make run`: it starts Hotaru and the example billing service
// on a data folder that it removes again, and shows executions as they end.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/loop"
)

const poll = 200 * time.Millisecond

func main() {
	hotaru := flag.String("hotaru", "bin/hotaru", "the hotaru program")
	billing := flag.String("billing", "bin/examples/billing", "the billing program")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *hotaru, *billing)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, hotaru, billing string) error {
	folder, err := os.MkdirTemp("", "hotaru-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	password, key := rand.Text(), rand.Text()
	gateway := cmp.Or(os.Getenv("HOTARU_GATEWAY_ADDR"), "127.0.0.1:9700")
	metrics, err := freeAddress(cmp.Or(os.Getenv("HOTARU_METRICS_ADDR"), "127.0.0.1:0"))
	if err != nil {
		return fmt.Errorf("find a port for metrics: %w", err)
	}
	console, consoleURL := cmp.Or(os.Getenv("HOTARU_CONSOLE_ADDR"), "127.0.0.1:9720"), "off"
	if console != "off" {
		console, err = freeAddress(console)
		if err != nil {
			return fmt.Errorf("take the console's port, HOTARU_CONSOLE_ADDR: %w", err)
		}
		consoleURL = "http://" + console
	}
	server := &client.Client{URL: "http://" + cmp.Or(os.Getenv("HOTARU_API_ADDR"), "127.0.0.1:9710")}
	env := append(os.Environ(), "HOTARU_DATA_DIR="+folder, "HOTARU_DATABASE_URL=", "HOTARU_ADMIN_PASSWORD="+password,
		"HOTARU_INTEGRATION_KEY="+key, "HOTARU_GATEWAYS="+gateway, "HOTARU_METRICS_ADDR="+metrics, "HOTARU_CONSOLE_ADDR="+console,
		"HOTARU_LOG_LEVEL="+cmp.Or(os.Getenv("HOTARU_LOG_LEVEL"), "warn"))

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer start(fail, env, hotaru, "serve")()
	// Only this run's Hotaru knows the password, so another on the same port is not taken for it.
	for server.Ready(ctx) != nil || !logIn(ctx, server, password) {
		if !loop.Sleep(ctx, poll) {
			return context.Cause(ctx)
		}
	}
	fmt.Printf(`Hotaru is running on SQLite. Ctrl-C stops it and removes its data.

  Console          %[7]s
  API              %[1]s
  Gateway          %s
  Login            admin / %s
  Integration key  %s
  Metrics          http://%[6]s/metrics

In another terminal, try:

  export HOTARU_URL=%[1]s
  echo %[3]s | %[5]s login --password-stdin
  %[5]s jobs
  %[5]s trigger billing.compensate --param order=A-1001 --wait

`, server.URL, gateway, password, key, hotaru, metrics, consoleURL)
	defer start(fail, env, billing)()

	for shown := map[string]bool{}; loop.Sleep(ctx, poll); {
		shown, err = showEnded(ctx, server, shown)
		if err != nil && !logIn(ctx, server, password) && ctx.Err() == nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// freeAddress returns the address, with a port that is free in place of 0.
func freeAddress(address string) (string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func logIn(ctx context.Context, server *client.Client, password string) bool {
	login, err := server.Login(ctx, "admin", password)
	server.Token = login.Token
	return err == nil
}

// start runs a program, calls fail if it ends, and returns what stops it.
func start(fail func(error), env []string, program string, args ...string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		fail(fmt.Errorf("%s: %w", program, cmp.Or(cmd.Run(), errors.New("it ended"))))
	}()
	return func() {
		cancel()
		<-ended
	}
}

// showEnded prints the latest executions that have ended and are not in shown,
// and returns the next shown.
func showEnded(ctx context.Context, server *client.Client, shown map[string]bool) (map[string]bool, error) {
	page, err := server.Executions(client.ExecutionFilter{}).Page(ctx, 100, "")
	if err != nil {
		return shown, err
	}
	ended := map[string]bool{}
	for _, e := range slices.Backward(page.Items) {
		ended[e.ID] = e.State.Finished()
		if ended[e.ID] && !shown[e.ID] {
			fmt.Printf("%s  %-28s %s  %s\n", e.ScheduledAt.Local().Format(time.TimeOnly), e.Job, e.State, remark(e))
		}
	}
	return ended, nil
}

func remark(e api.Execution) string {
	if e.State != api.Succeeded {
		return e.Detail
	}
	return fmt.Sprintf("started %s after its time", e.StartedAt.Sub(e.ScheduledAt).Round(100*time.Microsecond))
}
