// Package govern_test does an on-call engineer's work on `hotaru serve`, through the command line alone.
package govern_test

import (
	"testing"

	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }
