package app

import (
	"context"
	"time"
)

// Outlast returns a context that ends after life, or grace after parent does. It
// is for storing what an executor will not say again.
func Outlast(parent context.Context, life, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), life)
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
