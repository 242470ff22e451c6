// Package committoken lets a scheduler tell that its database has lost commits,
// as one that was restored from a backup has.
//
// A token names one commit. Schedulers send tokens with their commands, and
// gateways, Redis, Kafka and executors each keep the highest that they have seen.
// A token that comes back and names a commit which the database lacks proves the loss.
//
// Tokens are signed with a key that is in the database. So those of another
// installation mean nothing, and an executor cannot make one up to stop all firing.
package committoken

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
)

// A token's text is the hexadecimal form of these parts, in this order. The serial
// is first and follows the clock, so that the later token is the greater text.
const (
	serialBytes    = 8
	shardBytes     = 2
	nodeBytes      = 4
	signatureBytes = 10

	bodyBytes = serialBytes + shardBytes + nodeBytes
)

// Token names a commit.
type Token struct {
	// Serial is the shard's serial after the commit.
	Serial int64
	Shard  int
	// Node is the NodeHash of the scheduler that made the commit.
	Node uint32
}

// NodeHash shortens a node's id, which is new at each start.
func NodeHash(id string) uint32 { return crc32.ChecksumIEEE([]byte(id)) }

// Key signs the tokens of one installation.
type Key string

// Sign returns the token's text.
func (k Key) Sign(t Token) string {
	body := binary.BigEndian.AppendUint64(nil, uint64(t.Serial))
	body = binary.BigEndian.AppendUint16(body, uint16(t.Shard))
	body = binary.BigEndian.AppendUint32(body, t.Node)
	return hex.EncodeToString(append(body, k.signature(body)...))
}

// Verify reads a text that Sign made with this key. It reports false for any other.
func (k Key) Verify(text string) (Token, bool) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != bodyBytes+signatureBytes {
		return Token{}, false
	}
	body, signature := raw[:bodyBytes], raw[bodyBytes:]
	if !hmac.Equal(signature, k.signature(body)) {
		return Token{}, false
	}
	return Token{
		Serial: int64(binary.BigEndian.Uint64(body)),
		Shard:  int(binary.BigEndian.Uint16(body[serialBytes:])),
		Node:   binary.BigEndian.Uint32(body[serialBytes+shardBytes:]),
	}, true
}

func (k Key) signature(body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write(body)
	return mac.Sum(nil)[:signatureBytes]
}
