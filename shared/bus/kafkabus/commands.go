package kafkabus

import (
	"context"

	"github.com/hotaru/hotaru/shared/message"
)

// PublishCommands keeps the order of each gateway's commands.
func (b *Bus) PublishCommands(ctx context.Context, commands []message.Command) error {
	records, err := commandCodec.pack(commands, func(c *message.Command) string { return c.Session.Gateway })
	if err != nil {
		return err
	}
	return b.topics[Commands].publish(ctx, records, partitionOf)
}

// FollowCommands calls deliver with the gateway's commands, in order, until ctx ends. It calls subscribed as soon
// as no later command can be missed. After a broken connection it resumes where it was.
func (b *Bus) FollowCommands(ctx context.Context, gateway string, subscribed func(), deliver func([]message.Command)) error {
	t := b.topics[Commands]
	f := partitionReader{
		topic:           t,
		choosePartition: func(partitions int) int { return partitionOf([]byte(gateway), partitions) },
		subscribed:      subscribed,
		deliver: func(r record) {
			if string(r.key) != gateway {
				return
			}
			// An unreadable command counts as lost, and the scheduler repeats it.
			commands, err := commandCodec.unpack(nil, r.value)
			t.logSkipped(r, err)
			if len(commands) > 0 {
				deliver(commands)
			}
		},
	}
	return f.run(ctx)
}
