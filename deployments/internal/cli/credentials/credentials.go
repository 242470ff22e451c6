// Package credentials finds the user's token: in HOTARU_TOKEN, or in the file that `hotaru login` saves
// for each server. Only the user can read such a file.
package credentials

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// FromEnvironment returns the token in HOTARU_TOKEN, or "".
func FromEnvironment() string { return strings.TrimSpace(os.Getenv("HOTARU_TOKEN")) }

const maxTokenBytes = 64 << 10

// tokenPath gives each server a file, so that logins to two cannot undo each other.
func tokenPath(address string) (string, error) {
	config, err := os.UserConfigDir()
	return filepath.Join(config, "hotaru", "tokens", fmt.Sprintf("%.16x", sha256.Sum256([]byte(address)))), err
}

// Load returns the token that is saved for a server, or "" if there is none.
func Load(address string) (string, error) {
	path, err := tokenPath(address)
	if err != nil {
		return "", nil // A user with no home has saved nothing.
	}
	token, err := jobfile.ReadFile(path, maxTokenBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read the saved token: %w", err)
	}
	return strings.TrimSpace(token), nil
}

// Save replaces the token that is saved for a server.
func Save(address, token string) error {
	path, err := tokenPath(address)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, token+"\n", 0o600)
}

// Delete removes the token that is saved for a server, and reports whether there was one.
func Delete(address string) (bool, error) {
	path, err := tokenPath(address)
	if err != nil {
		return false, nil // A user with no home has saved nothing.
	}
	err = os.Remove(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("remove the saved token: %w", err)
	}
	return err == nil, nil
}
