package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse is returned for a data folder that a server is running on.
var ErrInUse = errors.New("is in use by a running hotaru")

// Lock takes the lock that `hotaru serve` holds on a data folder, and creates the folder if it is absent.
func Lock(dataDir string) (io.Closer, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dataDir, "lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", dataDir, err)
	case !locked:
		return nil, fmt.Errorf("%s %w", dataDir, ErrInUse)
	}
	return lock, nil
}
