// Package wholefile writes files so that a crash or a full disk leaves the old one or the new one, and never a part.
package wholefile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Write gives the file at path that text and mode. It follows a link, and writes
// straight into what cannot be replaced, such as a pipe or a device.
func Write(path, text string, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, []byte(text), mode)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return about(path, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := cmp.Or(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return about(path, err)
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return about(path, err)
	}
	return SyncFolder(filepath.Dir(path))
}

// about names the file that was asked for, in place of its draft.
func about(path string, err error) error {
	return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
}

// SyncFolder puts the names in a folder on disk.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // It has no such call.
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
