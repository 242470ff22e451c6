package testserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
)

var mongoDBInstallation = installation{name: "mongodb", program: "mongod"}

var sharedMongoDB shared[*mongoDB]

type mongoDB struct {
	*sandbox
	addr      string
	databases atomic.Int64 // how many were handed out, to name the next
}

// MongoDBURL returns the URL of an empty database. The whole test binary shares the server. It needs Main.
func MongoDBURL(t testing.TB) string {
	t.Helper()
	programs := mongoDBInstallation.require(t)
	m := sharedMongoDB.get(t, func() (*mongoDB, error) { return startMongoDB(programs) })
	return fmt.Sprintf("mongodb://%s/test%d", m.addr, m.databases.Add(1))
}

func startMongoDB(programs string) (*mongoDB, error) {
	addr, err := ports.take()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox("mongodb", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	listens := func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	host, port, _ := net.SplitHostPort(addr) // It has both parts.
	if err := box.start(listens, filepath.Join(programs, mongoDBInstallation.program),
		"--dbpath", box.dir, "--bind_ip", host, "--port", port,
		"--nounixsocket", "--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false"); err != nil {
		return nil, errors.Join(err, box.destroy())
	}
	return &mongoDB{sandbox: box, addr: addr}, nil
}
