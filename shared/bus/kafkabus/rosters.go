package kafkabus

import (
	"context"

	"github.com/hotaru/hotaru/shared/message"
)

// rosterBacklog is enough records to hold a recent roster of every gateway shard.
const rosterBacklog = 64

// PublishRosters writes to the first partition, however many the topic has.
func (b *Bus) PublishRosters(ctx context.Context, rosters []message.Roster) error {
	records, err := rosterCodec.pack(rosters, func(*message.Roster) string { return "" })
	if err != nil {
		return err
	}
	return b.topics[Rosters].publish(ctx, records, func([]byte, int) int { return 0 })
}

// FollowRosters calls deliver for each roster until ctx ends. It begins with the latest few from before the call,
// from which a new gateway learns the highest tokens. After a broken connection it resumes where it was.
func (b *Bus) FollowRosters(ctx context.Context, deliver func(message.Roster)) error {
	t := b.topics[Rosters]
	f := partitionReader{
		topic:           t,
		choosePartition: func(int) int { return 0 },
		backlog:         rosterBacklog,
		subscribed:      func() {},
		deliver: func(r record) {
			// Skipping is safe: a scheduler without rosters decides nothing about their executors.
			rosters, err := rosterCodec.unpack(nil, r.value)
			t.logSkipped(r, err)
			for _, roster := range rosters {
				deliver(roster)
			}
		},
	}
	return f.run(ctx)
}
