package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// e2e/install unpacks and runs the host's archive, which is never a zip.
func TestAZipHasEachFileWithItsMode(t *testing.T) {
	entries := []entry{{"top/hotaru.exe", 0o755, []byte("MZ")}, {"top/docs/jobs.md", 0o644, []byte("# Jobs")}}
	var packed bytes.Buffer
	if err := writeZip(&packed, entries); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range entries {
		data, err := fs.ReadFile(archive, want.name)
		if err != nil || !bytes.Equal(data, want.data) || archive.File[i].Mode() != want.mode {
			t.Errorf("%s: %q, %v", want.name, data, err)
		}
	}
}

func TestAnUnknownPlatformIsRefusedBeforeAnythingIsBuilt(t *testing.T) {
	out := t.TempDir()
	err := run(out, []string{"linux/amd64", "macos"})
	if left, _ := os.ReadDir(out); err == nil || !strings.Contains(err.Error(), `"macos" is none of`) || len(left) > 0 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}
