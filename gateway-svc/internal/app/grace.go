package app

import (
	"context"
	"time"
)

// WithGrace returns a context that ends after timeout, or grace after parent ends, whichever is first. It is for
// storing what an executor will not send again, even if the session ends meanwhile.
func WithGrace(parent context.Context, timeout, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), timeout)
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
