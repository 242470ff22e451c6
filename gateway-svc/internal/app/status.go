package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// minStatusInterval limits how often the status is sent, however many clients are refused.
	minStatusInterval = time.Second
	statusTimeout     = 2 * time.Second
)

// noteListing records the result of an exchange with the directory, for the status.
func (g *Gateway) noteListing(err error) {
	var next control.ProbeResult
	if err != nil {
		next.Failure = message.CleanText(err.Error(), maxReasonBytes)
	}
	last := g.lastListing.Swap(&next)
	if last == nil || (last.Failure == "") != (err == nil) {
		g.statusChanged.Notify()
	}
}

// sendStatusLoop repeats the status, so that a scheduler which has restarted or missed one soon has it.
func (g *Gateway) sendStatusLoop(ctx context.Context) {
	failure := loop.FailureLog{Log: g.Log, Action: "tell every scheduler the gateway's status"}
	for g.statusChanged.Wait(ctx, control.GatewayStatusInterval-minStatusInterval) {
		status := control.GatewayStatus{Gateway: g.ID, Directory: g.lastListing.Load(), Refused: g.refusals.current(g.Now())}
		callCtx, cancel := context.WithTimeout(ctx, statusTimeout)
		failure.Note(ctx, g.SendStatus(callCtx, status))
		cancel()
		loop.Sleep(ctx, minStatusInterval)
	}
}
