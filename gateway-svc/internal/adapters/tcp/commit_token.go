package tcp

import (
	"strings"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// addCommitToken adds the gateway's commit token to the open frame, unless the session already has it. Heartbeats
// carry it too, so that an idle instance also keeps the latest. The caller holds the lock.
func (c *connection) addCommitToken(out *protocol.Encoder) {
	if token := c.server.Gateway.CommitToken(); token != c.sentCommitToken {
		out.Text(protocol.KeyCommitToken, token)
		c.sentCommitToken = token
	}
}

// commitTokenOf returns a registration's token, or "" for a text that is too long to be one.
func commitTokenOf(frame *protocol.Frame) string {
	token := frame.Get(protocol.KeyCommitToken)
	if len(token) > protocol.MaxCommitToken {
		return ""
	}
	return strings.Clone(token) // It would otherwise keep the whole frame in memory.
}
