// Command recorder is the executor of the end-to-end tests. It writes down what
// it starts, so that Hotaru is judged by a record that is not its own.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/e2e/record"
	"github.com/hotaru/hotaru/shared/loop"
)

func main() {
	var cfg executor.Config
	flag.StringVar(&cfg.Name, "name", "recorder", "the executor")
	flag.StringVar(&cfg.Instance, "instance", "", "the instance")
	flag.IntVar(&cfg.Concurrency, "concurrency", 0, "how many handlers run at once")
	flag.IntVar(&cfg.Queue, "queue", 0, "how many attempts may wait")
	path := flag.String("record", "", "the file to add to")
	vitals := flag.String("vitals", "", "a file to keep the process's vitals in")
	flag.Parse()
	if *vitals != "" {
		go keepVitals(*vitals)
	}
	if err := run(cfg, *path); err != nil {
		log.Fatal(err)
	}
}

func run(cfg executor.Config, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	cfg.Labels = map[string]string{"name": cfg.Instance}
	recorder := executor.New(cfg)
	recorder.Handle("work", func(ctx context.Context, e *executor.Execution) error {
		entry := record.Entry{
			Instance: cfg.Instance, Execution: e.ID, Job: e.Job, Slot: e.ScheduledAt, Item: e.Item, Attempt: e.Attempt, Token: e.FencingToken,
			Params: e.Params, At: time.Now(), Step: number(e.Checkpoint),
		}
		if err := json.NewEncoder(file).Encode(entry); err != nil {
			return err
		}
		err := work(ctx, e, &entry.Step)
		entry.At, entry.Ended = time.Now(), true
		if err != nil {
			entry.Error = fmt.Sprintf("%.200s", err)
		}
		return errors.Join(err, json.NewEncoder(file).Encode(entry))
	})
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return recorder.Run(ctx)
}

// work does what the parameters say, in this order: log a text, flood the log, go
// through checkpointed steps, take a time, wait until a file exists, fail.
func work(ctx context.Context, e *executor.Execution, step *int) error {
	if e.Params["deaf"] != "" {
		ctx = context.WithoutCancel(ctx)
	}
	if text := e.Params["log"]; text != "" {
		e.Log().Info(text)
	}
	for range number(e.Params["flood"]) {
		_, _ = e.Output().Write([]byte("萤火虫 \x00\xff and the rest of a line that is long enough\n"))
	}
	for steps := number(e.Params["steps"]); *step < steps; {
		if !loop.Sleep(ctx, 100*time.Millisecond) {
			return context.Cause(ctx)
		}
		*step++
		e.Progress(int64(*step), int64(steps))
		if err := e.SaveCheckpoint(ctx, strconv.Itoa(*step)); err != nil {
			return err
		}
	}
	takes, _ := time.ParseDuration(e.Params["takes"]) // None means none.
	loop.Sleep(ctx, takes)
	for path := e.Params["until"]; path != "" && !exists(path) && ctx.Err() == nil; {
		loop.Sleep(ctx, 10*time.Millisecond)
	}
	if cause := e.Params["fail"]; cause != "" {
		return errors.New(strings.Repeat(cause, max(number(e.Params["times"]), 1)))
	}
	// An item's parameter names a file that it cannot do without.
	if e.ItemParam != "" && !exists(e.ItemParam) {
		return errors.New("its file is missing")
	}
	return context.Cause(ctx)
}

// number takes none for zero.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
