package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/message"
)

// offer adds triggers to the window, and checks what it then lets through.
func offer(t *testing.T, window *delivery.Window, count int, now time.Time, written int, pinged bool) {
	t.Helper()
	for range count {
		if !window.Add(&trigger, now) {
			t.Fatal("the window took no more")
		}
	}
	if triggers, ping := window.Take(now); len(triggers) != written || ping != pinged {
		t.Fatalf("at %s it wrote %d, and pinged: %t; want %d and %t", now.Sub(start), len(triggers), ping, written, pinged)
	}
}

func TestTriggersAreWrittenOnlyJustAfterAPong(t *testing.T) {
	var window delivery.Window
	offer(t, &window, 1, start, 0, true)
	offer(t, &window, 1, start, 0, false)
	window.Pong(start)
	offer(t, &window, 0, start, 2, false)
	offer(t, &window, 1, start.Add(delivery.PongLife-1), 1, true)
	offer(t, &window, 1, start.Add(delivery.PongLife), 0, false)
	window.Pong(start.Add(time.Second))
	offer(t, &window, 0, start.Add(time.Second), 1, false)
}

func TestOnlySoManyTriggersAreWrittenAheadOfAPong(t *testing.T) {
	var window delivery.Window
	window.Pong(start)
	offer(t, &window, 2*delivery.FirstUnread+1, start, delivery.FirstUnread, true)
	offer(t, &window, 0, start, 0, false)
	for i, written := range []int{delivery.FirstUnread, 1} {
		slowly := start.Add(time.Duration(i+1) * delivery.PongLife / 2)
		window.Pong(slowly)
		offer(t, &window, 0, slowly, written, written > 1)
	}
}

func TestMoreAreWrittenAheadWhileTheProcessKeepsUp(t *testing.T) {
	var window delivery.Window
	window.Pong(start)
	offer(t, &window, 5*delivery.FirstUnread, start, delivery.FirstUnread, true)
	for _, times := range []int{2, 4, 4} {
		window.Pong(start)
		offer(t, &window, times*delivery.FirstUnread, start, times*delivery.FirstUnread, true)
	}
	late := start.Add(delivery.PongLife / 2)
	window.Pong(late)
	offer(t, &window, 0, late, 2*delivery.FirstUnread, true)

	afterARest := late.Add(time.Second)
	offer(t, &window, 0, afterARest, 0, false)
	window.Pong(afterARest)
	offer(t, &window, 0, afterARest, delivery.FirstUnread, true)
}

func TestNothingWaitsForAnOverduePong(t *testing.T) {
	var window delivery.Window
	offer(t, &window, 3, start, 0, true)
	late := start.Add(delivery.PongTimeout)
	if window.Overdue(late.Add(-1)) || !window.Overdue(late) || window.Add(&trigger, late) {
		t.Error("the window does not close exactly when the pong is overdue")
	}
	if left := window.Clear(); len(left) != 3 {
		t.Errorf("%d triggers were left; want 3", len(left))
	}
	window.Pong(late)
	offer(t, &window, 1, late, 1, false)
}

func TestWhatWaitsIsBoundedInBytes(t *testing.T) {
	var window delivery.Window
	big := message.Command{Kind: message.Trigger, Work: &message.Work{Params: map[string]string{"": strings.Repeat("x", 32<<10)}}}
	taken := 0
	for taken < 2000 && window.Add(&big, start) {
		taken++
	}
	if taken < 1000 || taken > 1024 {
		t.Errorf("it took %d triggers of 32 KiB; want about 32 MiB of them", taken)
	}
	window.Clear()
	if !window.Add(&big, start) {
		t.Error("it has no room once it is empty")
	}
}
