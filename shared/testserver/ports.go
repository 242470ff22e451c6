package testserver

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"
)

// The ports lie below those that kernels give to outgoing connections (from
// 32768 on Linux, 49152 elsewhere), which could take one while its server is down.
const (
	firstPort  = 20000
	blockSize  = 50
	blockCount = 250
)

var ports portBlocks

// FreeAddr returns a loopback address that nothing listens on. It is given out
// once in this process, and to no other test binary while this one runs, so a
// server can be stopped and restarted on it.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, err := ports.take()
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

// portBlocks hands out ports from blocks that it has claimed. A claim is a
// listener on the block's first port: the kernel grants it to one process, and
// takes it back however that process ends.
type portBlocks struct {
	mu        sync.Mutex
	claims    []net.Listener // kept, or the garbage collector would close them
	next, end int            // what is left of the latest block
}

func (b *portBlocks) take() (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		if b.next == b.end {
			if err := b.claim(); err != nil {
				return "", err
			}
		}
		addr := loopback(b.next)
		b.next++
		// A program that knows nothing of claims may be using the port.
		if probe, err := net.Listen("tcp", addr); err == nil {
			return addr, probe.Close()
		}
	}
}

func (b *portBlocks) claim() error {
	var err error
	// In random order, so that a run seldom reuses the ports of the one before.
	for _, block := range rand.Perm(blockCount) {
		first := firstPort + block*blockSize
		var claim net.Listener
		claim, err = net.Listen("tcp", loopback(first))
		if err == nil {
			b.claims = append(b.claims, claim)
			b.next, b.end = first+1, first+blockSize
			return nil
		}
	}
	return errors.Join(errors.New("no block of loopback ports is free"), err)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
