package tcp

import (
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	logTimeout = 15 * time.Second
	// logGrace is how long storing goes on after the session has ended. A process that has died cannot resend its logs.
	logGrace = time.Second
	// maxFrameChunks bounds the work that one frame is for the database.
	maxFrameChunks = 1000
)

func chunksOf(frame *protocol.Frame) (chunks []message.LogChunk, err error) {
	for key, text := range frame.Under(protocol.ChunkPrefix) {
		id, tail, _ := strings.Cut(key, ".")
		attempt, idErr := ident.ParseAttempt(id)
		switch number, err := strconv.Atoi(tail); {
		case err != nil || idErr != nil || number < 1:
		case len(chunks) == maxFrameChunks:
			return nil, fault.New(fault.Invalid, "session-too-many-chunks",
				"it sent more than %d chunks of logs in one frame", maxFrameChunks)
		default:
			chunks = append(chunks, message.LogChunk{Attempt: attempt, Number: number, Text: text})
		}
	}
	return chunks, nil
}

// storeLogs answers from another goroutine, so that results do not wait for logs.
// The executor sends no more until then, which is what bounds a flood.
func (c *connection) storeLogs(chunks []message.LogChunk) {
	c.workers.Go(func() {
		ctx, cancel := app.WithGrace(c.ctx, logTimeout, logGrace)
		defer cancel()
		err := c.session.Log(ctx, chunks)
		c.logging.Store(false)
		c.reply(func(out *protocol.Encoder) {
			out.Begin(protocol.Logged)
			if err != nil {
				out.Text(protocol.KeyError, err.Error())
			}
			out.End()
		})
	})
}
