package tzdb

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// MaxArchiveBytes bounds a zip file of zone data, and all that is taken from it. PyPI's has a third of a MiB.
	MaxArchiveBytes = 8 << 20
	// maxZones is three times IANA's number.
	maxZones = 2000
	// maxOffset is a little more than any zone has been from UTC.
	maxOffset = 18 * 3600
)

// PackZip is Pack for a zip file, such as a wheel of PyPI's package tzdata.
func PackZip(archive []byte) (*Data, error) {
	if len(archive) > MaxArchiveBytes {
		return nil, text.Errorf("zone-data-too-large", "it is larger than 8 MiB, so it is not just zone data")
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, text.Errorf("zone-data-not-zip",
			"it is not a zip file; take the wheel of PyPI's package tzdata, or a folder that zic has compiled")
	}
	return Pack(files)
}

// Pack checks and gathers the compiled zones of a folder such as /usr/share/zoneinfo, which may be up to two levels down.
func Pack(files fs.FS) (*Data, error) {
	folder, err := findFolder(files)
	if err != nil {
		return nil, err
	}
	index, err := readIndex(folder)
	if err != nil {
		return nil, err
	}
	targets := index.targets()
	if len(targets) > maxZones {
		return nil, text.Errorf("zone-data-too-many", "%s lists more than %d zones", indexFile, maxZones)
	}

	var archive strings.Builder
	packer := zip.NewWriter(&archive)
	if err := addFile(packer, indexFile, []byte(index.text), index.date); err != nil {
		return nil, err
	}
	size := 0
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		content, err := readZone(folder, name, targets[name])
		if err != nil {
			return nil, err
		}
		size += len(content)
		if size > MaxArchiveBytes {
			return nil, text.Errorf("zone-data-zones-too-large", "its zones are larger than 8 MiB")
		}
		if err := addFile(packer, name, content, time.Time{}); err != nil {
			return nil, err
		}
	}
	if err := packer.Close(); err != nil {
		return nil, err
	}
	return Open(archive.String())
}

func findFolder(files fs.FS) (fs.FS, error) {
	for _, pattern := range []string{indexFile, "*/" + indexFile, "*/*/" + indexFile} {
		if found, _ := fs.Glob(files, pattern); len(found) > 0 { // The patterns are valid.
			return fs.Sub(files, path.Dir(found[0]))
		}
	}
	return nil, text.Errorf("zone-data-no-index",
		"it has no %s, which names the release; take the wheel of PyPI's package tzdata", indexFile)
}

// targets maps each name to the zone that it is a link to, or to itself.
func (i index) targets() map[string]string {
	targets := map[string]string{}
	for line := range strings.Lines(i.text) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 2 && fields[0] == "Z":
			targets[fields[1]] = fields[1]
		case len(fields) == 3 && fields[0] == "L":
			targets[fields[2]] = fields[1]
		}
	}
	return targets
}

// readZone takes a link's target if the link has no file: some systems package the older names apart.
func readZone(folder fs.FS, name, target string) ([]byte, error) {
	content, err := readFile(folder, name)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = readFile(folder, target)
	}
	if err != nil || !fs.ValidPath(name) {
		return nil, text.Errorf("zone-data-file-missing",
			"the zone %.64q is listed in %s, but its file is missing or cannot be read", name, indexFile)
	}
	zone, err := time.LoadLocationFromTZData(name, content)
	if err != nil {
		return nil, text.Errorf("zone-data-file-damaged", "the file of the zone %.64q is damaged", name)
	}
	for at := time.Unix(0, 0); at.Before(horizon); at = nextTransition(zone, at) {
		if offset := offsetAt(zone, at); offset < -maxOffset || offset > maxOffset {
			return nil, text.Errorf("zone-data-offset-too-large", "the zone %.64q is more than 18 hours from UTC", name)
		}
	}
	return content, nil
}

func addFile(packer *zip.Writer, name string, content []byte, modified time.Time) error {
	file, err := packer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified})
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return err
}

// CanReplace returns why the data must not take the place of present, or nil.
func (d *Data) CanReplace(present *Data, now time.Time) error {
	if Compare(d.Release, present.Release) < 0 {
		return text.Errorf("zone-data-older", "the release %s is older than %s, which is in force", d.Release, present.Release)
	}
	// Nothing could ever replace it.
	if d.Date.Year() > now.AddDate(0, 0, 1).Year() {
		return text.Errorf("zone-data-future", "the release %s is named for a year that has not come", d.Release)
	}
	for _, name := range present.allNames() {
		if _, err := fs.Stat(d.files, name); err != nil {
			return text.Errorf("zone-data-lacks-zone",
				"the release %s lacks the zone %s, which jobs may name; take the wheel of PyPI's package tzdata",
				d.Release, name)
		}
	}
	return nil
}
