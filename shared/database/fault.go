package database

import (
	"errors"
	"fmt"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// AsFault makes sure that a store's error wraps a fault, which callers of the API can be shown. An error without
// one comes from the database. Its text may name hosts, so it is only for the log.
func AsFault(err error) error {
	if err == nil || errors.As(err, new(*fault.Error)) {
		return err
	}
	return fmt.Errorf("%w: %w", fault.New(fault.Unavailable, "database-silent", "the database does not answer"), err)
}
