// Package tzdbtest makes up releases of zone data for tests.
package tzdbtest

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Files returns the built-in release as a folder, with suffix added to its name. Each key of moves has the rules of its value.
func Files(t testing.TB, suffix string, moves map[string]string) fstest.MapFS {
	t.Helper()
	builtIn := tzdb.BuiltIn()
	archive, err := zip.NewReader(strings.NewReader(builtIn.Archive()), int64(len(builtIn.Archive())))
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{}
	for _, file := range archive.File {
		source := file.Name
		if other, moved := moves[file.Name]; moved {
			source = other
		}
		content, err := fs.ReadFile(archive, source)
		if err != nil {
			t.Fatal(err)
		}
		files[file.Name] = &fstest.MapFile{Data: content, ModTime: builtIn.Date}
	}
	index := files["tzdata.zi"]
	index.Data = bytes.Replace(index.Data, []byte(builtIn.Release), []byte(builtIn.Release+suffix), 1)
	return files
}

// Later returns a release after the built-in one, in which each key of moves has the rules of its value.
func Later(t testing.TB, moves map[string]string) *tzdb.Data {
	t.Helper()
	data, err := tzdb.Pack(Files(t, "z", moves))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
