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

// FollowCommands calls deliver with the gateway's commands, in order, until ctx
// ends. It calls following once it can miss none. It outlasts a broken link, and
// reads on from where it was.
func (b *Bus) FollowCommands(ctx context.Context, gateway string, following func(), deliver func([]message.Command)) error {
	t := b.topics[Commands]
	f := follower{
		topic:     t,
		place:     func(partitions int) int { return partitionOf([]byte(gateway), partitions) },
		following: following,
		deliver: func(r record) {
			if string(r.key) != gateway {
				return
			}
			// One that cannot be read is as good as lost, and the scheduler repeats it.
			commands, err := commandCodec.unpack(nil, r.value)
			t.logSkipped(r, err)
			if len(commands) > 0 {
				deliver(commands)
			}
		},
	}
	return f.run(ctx)
}
