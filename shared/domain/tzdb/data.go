// Package tzdb holds releases of IANA's time zone database. The host's zone data
// is never read, since two nodes could then disagree about a slot.
package tzdb

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// indexFile is the source that zic compiled. Its first line names the release.
	indexFile = "tzdata.zi"
	// maxFileBytes is ten times the index, which is the largest file.
	maxFileBytes = 1 << 20
	// oldAfter is longer than the nine months that IANA has at most let pass between two releases.
	oldAfter = 305 * 24 * time.Hour
)

var (
	// builtInArchive is made by `make zones`.
	//go:embed zoneinfo.zip
	builtInArchive string
	//go:embed 2025c.zip
	firstArchive string
)

// BuiltIn returns the release that this program was built with.
var BuiltIn = sync.OnceValue(func() *Data { return mustOpen(builtInArchive) })

// First returns the zone data that Hotaru 0.1.0 planned its slots by, since 0.1.0 did not store which that was.
var First = sync.OnceValue(func() *Data { return mustOpen(firstArchive) })

// Data is one release. It is immutable, and safe to share.
type Data struct {
	// Release is its name, such as 2026f.
	Release string
	// Date is when it was packaged, which is no earlier than its release.
	Date time.Time

	archive string
	files   *zip.Reader
	// locations maps a name to the one *time.Location that all its jobs share.
	locations sync.Map
	// changes maps another release's name to the result of ChangesFrom.
	changes sync.Map
}

// Open returns the release in an archive that Pack has made.
func Open(archive string) (*Data, error) {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, fmt.Errorf("open the zone data: %w", err)
	}
	index, err := readIndex(files)
	if err != nil {
		return nil, err
	}
	return &Data{Release: index.release, Date: index.date, archive: archive, files: files}, nil
}

func mustOpen(archive string) *Data {
	data, err := Open(archive)
	if err != nil {
		panic(err) // Every test would have failed.
	}
	return data
}

// Archive returns what Open takes.
func (d *Data) Archive() string { return d.archive }

// IsOld reports whether IANA has almost certainly published a later release by now.
func (d *Data) IsOld(now time.Time) bool { return now.Sub(d.Date) > oldAfter }

// Compare orders the names of releases, oldest first. After 2026z comes 2026za.
func Compare(a, b string) int { return strings.Compare(a, b) }

// allNames returns the name of each zone and link.
func (d *Data) allNames() (names []string) {
	for _, file := range d.files.File {
		if file.Name != indexFile {
			names = append(names, file.Name)
		}
	}
	return names
}

type index struct {
	release string
	date    time.Time
	text    string
}

var versionLine = regexp.MustCompile(`^# version ((\d{4})[a-z]{1,3})\b`)

func readIndex(files fs.FS) (index, error) {
	content, err := readFile(files, indexFile)
	if err != nil {
		return index{}, err
	}
	version := versionLine.FindSubmatch(content)
	if version == nil {
		return index{}, text.Errorf("zone-data-no-version", `%s does not begin with a line such as "# version 2026a"`, indexFile)
	}
	info, err := fs.Stat(files, indexFile)
	if err != nil {
		return index{}, err
	}
	// A copy of the file may have any time, but a release is published in the year of its name.
	year, _ := strconv.Atoi(string(version[2])) // The pattern has matched digits.
	date := info.ModTime().UTC().Truncate(24 * time.Hour)
	if date.Year() != year {
		date = time.Date(year, time.December, 31, 0, 0, 0, 0, time.UTC)
	}
	return index{release: string(version[1]), date: date, text: string(content)}, nil
}

func readFile(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, text.Errorf("zone-data-file-unreadable", "read %s: %v", name, err)
	}
	if len(content) > maxFileBytes {
		return nil, text.Errorf("zone-data-file-too-large", "%s is larger than 1 MiB", name)
	}
	return content, nil
}
