// Command cluster is `make cluster`: it starts PostgreSQL, Kafka, Redis, two of
// each service and the example billing service, on free loopback ports and in a
// folder that it removes again. It must run inside the repository.
package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/settings"
	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	nodesEach = 2
	poll      = time.Second
)

func main() {
	if err := host(settings.Interrupted(), run); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(t testing.TB) {
	fmt.Println("Starting PostgreSQL, Kafka and Redis...")
	backing := harness.Backing{
		DatabaseURL: testserver.StartPostgres(t).NewDatabase(t),
		Brokers:     testserver.StartKafka(t).Brokers(),
		RedisURL:    testserver.StartRedis(t).URL(),
		Env:         []string{"HOTARU_LOG_LEVEL=" + cmp.Or(os.Getenv("HOTARU_LOG_LEVEL"), "warn")},
	}
	fmt.Println("Building and starting the services...")
	cluster := harness.StartCluster(t, backing, nodesEach)
	billing := harness.Start(t, "billing",
		[]string{"HOTARU_GATEWAYS=" + strings.Join(cluster.Gateways, ","), "HOTARU_INTEGRATION_KEY=" + cluster.Key},
		harness.Program(t, "deployments/examples/billing"))
	describe(cluster, backing)

	logs := []*follower{{Process: billing}}
	for _, node := range cluster.Nodes() {
		logs = append(logs, &follower{Process: node.Process})
	}
	for unready := map[string]bool{}; loop.Sleep(t.Context(), poll); {
		for _, log := range logs {
			log.printNew()
		}
		for _, node := range cluster.Nodes() {
			err := node.Ready()
			switch {
			case t.Context().Err() != nil:
				return
			case err != nil && !unready[node.Name]:
				fmt.Printf("%s is not ready: %s\n", node.Name, strings.TrimSpace(err.Error()))
			case err == nil && unready[node.Name]:
				fmt.Printf("%s is ready again\n", node.Name)
			}
			unready[node.Name] = err != nil
		}
	}
}

func describe(cluster *harness.Cluster, backing harness.Backing) {
	row := func(name, value string) { fmt.Printf("  %-16s %s\n", name, value) }
	fmt.Print("\nHotaru is running as a cluster. Ctrl-C stops it and removes its data.\n\n")
	for _, admin := range cluster.Admins {
		row("Console", admin.Console)
		row("API", admin.URL)
	}
	row("Gateways", strings.Join(cluster.Gateways, ","))
	row("Login", "admin / "+cluster.Password)
	row("Integration key", cluster.Key)
	row("PostgreSQL", backing.DatabaseURL)
	row("Redis", backing.RedisURL)
	row("Kafka", strings.Join(backing.Brokers, ","))
	row("Events topic", cluster.Namespace+".execution-events")
	for _, node := range cluster.Nodes() {
		row(node.Name, fmt.Sprint("pid ", node.PID()))
	}
	fmt.Printf(`
In another terminal, try:

  export HOTARU_URL=%s
  echo %s | bin/hotaru login --password-stdin
  bin/hotaru cluster
  bin/hotaru executions

`, cluster.Admins[0].URL, cluster.Password)
}

// follower repeats a process's output under its name.
type follower struct {
	*harness.Process
	printed int
}

func (f *follower) printNew() {
	output := f.Output()
	for line := range strings.Lines(output[min(f.printed, len(output)):]) {
		if strings.HasSuffix(line, "\n") {
			fmt.Printf("%-16s %s", f.Name, line)
			f.printed += len(line)
		}
	}
}
