//go:build unix

// Package cluster_test tests the three services as separate programs, on real
// PostgreSQL, Kafka and Redis.
package cluster_test

import (
	"testing"

	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }
