package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/shard"
)

func TestALossIsFoundInTheUsualTimeAfterTheClockIsSetBack(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.start(spec.Job{})
	w.connect()
	w.now = w.now.Add(-hour)
	w.run(shard.LossGrace - second)
	w.expect("0s running")
	w.run(5 * second)
	w.expect("0s failed lost")
}
