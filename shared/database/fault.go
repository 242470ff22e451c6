package database

import (
	"errors"
	"fmt"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// AsFault makes sure that a store's error has a fault for its caller to read. One
// that has none is the database's, and its cause, which may name hosts, is for the log alone.
func AsFault(err error) error {
	if err == nil || errors.As(err, new(*fault.Error)) {
		return err
	}
	return fmt.Errorf("%w: %w", fault.New(fault.Unavailable, "the database does not answer"), err)
}
