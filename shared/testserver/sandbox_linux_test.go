package testserver

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// childVariable marks the copy of this test binary whose end is under test.
const childVariable = "TESTSERVER_CHILD"

func TestASharedServerEndsWithItsTestBinary(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		PostgresURL(t)
		fmt.Println(sharedPostgres.server.addr, sharedPostgres.server.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	postgresInstallation.require(t)
	self := t.Name()

	t.Run("exit", func(t *testing.T) {
		c := startChild(t, self)
		if err := errors.Join(c.stdin.Close(), c.Wait(), portIsFree(c.addr)); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(c.dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the folder is still there (%v)", err)
		}
	})
	t.Run("SIGKILL", func(t *testing.T) {
		c := startChild(t, self)
		if err := c.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = c.Wait()
		Eventually(t, time.Minute, func() error { return portIsFree(c.addr) })
		Eventually(t, time.Minute, func() error { return os.RemoveAll(c.dir) })
	})
}

// child is a test binary that keeps a shared server until its stdin is closed.
type child struct {
	*exec.Cmd
	stdin     io.Closer
	addr, dir string
}

func startChild(t *testing.T, test string) child {
	t.Helper()
	c := child{Cmd: exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")}
	c.Env = append(os.Environ(), childVariable+"=1")
	stdout, err := c.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	c.stdin, err = c.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fscanln(stdout, &c.addr, &c.dir); err != nil {
		t.Fatalf("read the child's server: %v", err)
	}
	if portIsFree(c.addr) == nil {
		t.Fatalf("nothing listens on %s", c.addr)
	}
	return c
}
