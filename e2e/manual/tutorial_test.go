//go:build unix

package manual_test

import (
	"regexp"
	"strings"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual"
)

// startTheTutorialsService uses a program built from the checkout in place of the block's go commands, which e2e/install runs.
func (r *reader) startTheTutorialsService(block manual.Block) {
	setup, _, _ := strings.Cut(block.Text, "go mod init")
	r.run(block.Section, setup)
	program := harness.PlainProgram(r.t, "e2e/manual/tutorial/shop")
	service := r.start("exec '"+program+"'", "HOTARU_GATEWAYS="+r.hotaru.Gateways[0], "HOTARU_INTEGRATION_KEY="+r.hotaru.Key)
	// Just after a slot's execution has ended, the page's trigger cannot be refused as an overlap.
	harness.AwaitThat(r.t, "the first slot has run", func() bool { return strings.Contains(service.Output(), "counted") })
}

func (r *reader) expectTheTutorialsOutcome() {
	slots := r.run("the outcome", `hotaru slots shop.countOrders --from "1h ago"`)
	if !regexp.MustCompile(`failed +\w+ +succeeded`).MatchString(slots) {
		r.t.Errorf("no failed slot was repaired:\n%s", slots)
	}
	if notices := r.run("the outcome", "hotaru alerts"); !strings.Contains(notices, "Hotaru alert: job shop.countOrders failed") {
		r.t.Errorf("the failure raised no alert:\n%s", notices)
	}
}
