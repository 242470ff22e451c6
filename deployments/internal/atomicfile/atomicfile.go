// Package atomicfile writes files so that a crash or a full disk leaves the old one or the new one, and never a part.
package atomicfile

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
	temp, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return pathError(path, err)
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(text)
	if err := cmp.Or(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return pathError(path, err)
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return pathError(path, err)
	}
	return SyncFolder(filepath.Dir(path))
}

// pathError names the file that was asked for, in place of the temporary one.
func pathError(path string, err error) error {
	return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
}

// SyncFolder flushes a folder's entries to disk, so that a rename survives a crash.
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
