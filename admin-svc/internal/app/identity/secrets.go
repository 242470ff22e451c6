package identity

import (
	"cmp"
	"crypto/rand"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	minPasswordLength = 12
	minKeyLength      = 16
	maxSecretLength   = 1024
	// maxLifetime is that of a personal token, and of a key's former secret.
	maxLifetime = 366 * 24 * time.Hour
)

func checkPassword(password string) error {
	return checkSecret("password", password, minPasswordLength)
}

// checkSecret does not quote the secret, since refusals are audited.
func checkSecret(path, secret string, least int) error {
	var faults fault.Fields
	if length := utf8.RuneCountInString(secret); length < least || length > maxSecretLength {
		faults.Add(path, "secret-length", "must have %d to %d characters", least, maxSecretLength)
	}
	return faults.Err()
}

// secretOrGenerated returns the given secret, or a random one if none is given. generated is set only in the second case.
func secretOrGenerated(given string) (secret, generated string) {
	if given == "" {
		generated = rand.Text()
	}
	return cmp.Or(given, generated), generated
}

func parseLifetime(path string, written spec.Duration, least time.Duration, faults *fault.Fields) time.Duration {
	length, err := document.ParseDuration(written)
	if err != nil {
		faults.Nest(path, err)
	} else if length < least || length > maxLifetime {
		faults.Add(path, "lifetime-out-of-range", "%.40s is not between %s and 366d", written, least)
	}
	return length.Truncate(time.Microsecond)
}
