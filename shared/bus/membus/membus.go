// Package membus carries messages between a scheduler and a gateway that share a
// process. Like any bus it may lose some, which costs only repeats.
package membus

import (
	"context"
	"slices"
	"sync"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// Bus is safe for concurrent use. Messages are shared, not copied, so nobody may
// change one after it is published.
type Bus struct {
	commands subscribers[[]message.Command]
	rosters  subscribers[message.Roster]
	reports  [ident.MaxShards]reportLog
}

// New returns an empty bus.
func New() *Bus { return &Bus{} }

// Ready returns nil, since nothing can come between the services of one process.
func (*Bus) Ready(context.Context) error { return nil }

// PublishCommands hands each command to its gateway, if that is following.
func (b *Bus) PublishCommands(_ context.Context, commands []message.Command) error {
	b.commands.publish(commands)
	return nil
}

// FollowCommands calls deliver with the gateway's commands until ctx ends. It calls subscribed as soon as no later
// command can be missed.
func (b *Bus) FollowCommands(ctx context.Context, gateway string, subscribed func(), deliver func([]message.Command)) error {
	return b.commands.follow(ctx, subscribed, func(commands []message.Command) {
		foreign := func(c message.Command) bool { return c.Session.Gateway != gateway }
		if slices.ContainsFunc(commands, foreign) {
			commands = slices.DeleteFunc(slices.Clone(commands), foreign)
		}
		if len(commands) > 0 {
			deliver(commands)
		}
	})
}

// PublishRosters hands the rosters to whoever is following.
func (b *Bus) PublishRosters(_ context.Context, rosters []message.Roster) error {
	for _, roster := range rosters {
		b.rosters.publish(roster)
	}
	return nil
}

// FollowRosters calls deliver for each roster until ctx ends.
func (b *Bus) FollowRosters(ctx context.Context, deliver func(message.Roster)) error {
	return b.rosters.follow(ctx, func() {}, deliver)
}

// subscribers are called one message at a time, by the publisher's goroutine.
type subscribers[T any] struct {
	mu  sync.Mutex
	all []*func(T)
}

func (s *subscribers[T]) publish(news T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, deliver := range s.all {
		(*deliver)(news)
	}
}

func (s *subscribers[T]) follow(ctx context.Context, subscribed func(), deliver func(T)) error {
	s.mu.Lock()
	s.all = append(s.all, &deliver)
	s.mu.Unlock()
	subscribed()
	<-ctx.Done()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *func(T)) bool { return other == &deliver })
	return ctx.Err()
}
