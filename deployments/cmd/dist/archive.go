package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// stamp is the time of every entry, so that the same source gives the same archive.
var stamp = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// entry is a file of an archive. Nothing in it depends on the host, its user or its umask.
type entry struct {
	name string
	mode fs.FileMode
	data []byte
}

// contents returns the programs in the folder built, and the manual, all under top.
func contents(top, built string) ([]entry, error) {
	var entries []entry
	add := func(from fs.FS, root string, mode fs.FileMode) error {
		return fs.WalkDir(from, root, func(name string, file fs.DirEntry, err error) error {
			if err != nil || file.IsDir() {
				return err
			}
			data, err := fs.ReadFile(from, name)
			entries = append(entries, entry{name: path.Join(top, name), mode: mode, data: data})
			return err
		})
	}
	err := add(os.DirFS(built), ".", 0o755)
	for _, root := range manual {
		err = errors.Join(err, add(os.DirFS("."), root, 0o644))
	}
	return entries, err
}

func writeTarGz(to io.Writer, entries []entry) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: int64(e.mode), Size: int64(len(e.data)), ModTime: stamp}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(to io.Writer, entries []entry) error {
	archive := zip.NewWriter(to)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: stamp}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
