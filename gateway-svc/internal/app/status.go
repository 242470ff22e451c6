package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// statusRest is the least time between two tellings, however many are refused.
	statusRest    = time.Second
	statusTimeout = 2 * time.Second
)

// noteListing takes the outcome of an exchange with the directory.
func (g *Gateway) noteListing(err error) {
	var next control.ProbeResult
	if err != nil {
		next.Failure = message.CleanText(err.Error(), maxReasonBytes)
	}
	if last := g.lastListing.Swap(&next); last == nil || (last.Failure == "") != (err == nil) {
		g.tellSoon.Notify()
	}
}

// keepTelling repeats the status, so a scheduler that has restarted or missed one soon has it.
func (g *Gateway) keepTelling(ctx context.Context) {
	failure := loop.FailureLog{Log: g.Log, Action: "tell every scheduler the gateway's status"}
	for ok := true; ok && g.tellSoon.Wait(ctx, control.GatewayStatusInterval-statusRest); ok = loop.Sleep(ctx, statusRest) {
		callCtx, cancel := context.WithTimeout(ctx, statusTimeout)
		failure.Note(ctx, g.TellStatus(callCtx, control.GatewayStatus{Gateway: g.ID, Directory: g.lastListing.Load(), Refused: g.refusals.at(g.Now())}))
		cancel()
	}
}
