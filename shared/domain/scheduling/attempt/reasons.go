package attempt

import (
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// The reasons that have no arguments are made once, so that a review allocates nothing for them.
var (
	noRoom = execution.NewWhy(execution.NoRoom,
		text.New("item-waits-for-other-item", "it waits for an instance to finish another item"))
	allRefused = execution.NewWhy(execution.NoInstance,
		text.New("no-instance-all-refused", "every instance that could run it has refused work of this execution"))
	noRoster      = execution.NewWhy(execution.Outage, text.New("item-waits-for-gateways", "Hotaru has no word from its gateways"))
	reconnecting  = execution.NewWhy(execution.Outage, text.New("item-waits-for-reconnection", "instances are still connecting again"))
	jobUnreadable = execution.NewWhy(execution.Corrupt, text.New("execution-job-unreadable", "its job cannot be read"))
	jobDeleted    = execution.NewWhy(execution.JobDeleted, text.New("execution-job-deleted", "its job was deleted"))

	hadNoRoom     = text.New("instance-had-no-room", "it had no room to start it")
	missedTrigger = text.New("instance-missed-trigger", "it never received the trigger")
)

// libraryErrors are what Hotaru's own client libraries send. The protocol carries only their text.
var libraryErrors = [...]text.Message{
	hadNoRoom,
	text.New("instance-gave-back", "it has given it back"),
	text.New("instance-lacks-handler", "it has no such handler"),
	text.New("instance-refused-draining", "it is shutting down"),
	text.New("attempt-had-not-started", "it had not started"),
	text.New("attempt-executor-shutting-down", "the executor is shutting down"),
}

// errorOf returns a report's error, with its code if a gateway or a client library wrote it. A handler's words are never looked up.
func errorOf(report *message.Report) text.Message {
	if report.Coded.Code == "" && (report.Kind != message.Failed || report.Shutdown) {
		for _, known := range libraryErrors {
			if known.Text == report.Error {
				return known
			}
		}
	}
	return text.Message{Text: report.Error, Coded: report.Coded}
}
