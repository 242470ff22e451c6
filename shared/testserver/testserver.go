// Package testserver starts real servers for tests, on free loopback ports.
//
// A test that asks for a server is skipped under -short. It is also skipped if
// the server is not installed, unless CI=true, when it fails. `make test`
// installs what is missing.
//
// On Linux no server outlives its test binary, even one that panics or is
// killed, though its files then stay in the temporary folder.
package testserver

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

// binary is the state that lasts as long as the test binary.
var binary struct {
	inMain bool

	mu     sync.Mutex
	atExit []func() error
}

// Main runs the tests, stops the servers that they shared, and exits. A package
// that uses a shared server must call it:
//
//	func TestMain(m *testing.M) { testserver.Main(m) }
func Main(m *testing.M) {
	binary.inMain = true
	code := m.Run()

	binary.mu.Lock()
	for _, stop := range binary.atExit {
		if err := stop(); err != nil {
			fmt.Fprintln(os.Stderr, "testserver:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// atExit has Main call cleanUp after the last test.
func atExit(cleanUp func() error) {
	binary.mu.Lock()
	defer binary.mu.Unlock()
	binary.atExit = append(binary.atExit, cleanUp)
}

// server is what each kind of server has in common.
type server interface {
	// destroy stops the server and removes its files.
	destroy() error
}

// shared is a server that starts on first use and lasts until Main ends.
type shared[S server] struct {
	once   sync.Once
	server S
	err    error
}

func (s *shared[S]) get(t testing.TB, start func() (S, error)) S {
	t.Helper()
	if !binary.inMain {
		t.Fatal("a shared server needs: func TestMain(m *testing.M) { testserver.Main(m) }")
	}
	s.once.Do(func() {
		s.server, s.err = start()
		if s.err == nil {
			atExit(s.server.destroy)
		}
	})
	if s.err != nil {
		t.Fatal(s.err)
	}
	return s.server
}

// startPrivate starts a server that lasts until the test ends.
func startPrivate[S server](t testing.TB, start func() (S, error)) S {
	t.Helper()
	s, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.destroy(); err != nil {
			t.Error(err)
		}
	})
	return s
}
