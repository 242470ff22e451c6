//go:build linux || darwin

package testserver

import (
	"os"
	"syscall"
)

// serverAccount is who servers run as: nobody if the tests run as root, else
// nil, for the tests' own user.
var serverAccount = func() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}()

func chownToServer(path string) error {
	if serverAccount == nil {
		return nil
	}
	return os.Chown(path, int(serverAccount.Uid), int(serverAccount.Gid))
}
