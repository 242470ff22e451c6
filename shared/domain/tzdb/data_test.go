package tzdb_test

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/domain/tzdb/tzdbtest"
)

func TestVancouverKeepsItsSummerTimeInTheWinterOf2027(t *testing.T) {
	nine := time.Date(2027, 1, 1, 9, 0, 0, 0, mustLoadZone(t, "America/Vancouver"))
	if got := nine.UTC().Format(time.RFC3339); got != "2027-01-01T16:00:00Z" {
		t.Errorf("09:00 is %s", got)
	}
	from, differs := tzdb.BuiltIn().FirstDifference(tzdb.First(), "America/Vancouver", tzdb.First().Date)
	if got := from.Format(time.RFC3339); !differs || got != "2026-11-01T09:00:00Z" {
		t.Errorf("it differs from %s since %s", tzdb.First().Release, got)
	}
}

func TestTheBuiltInReleaseHasEveryZoneOfTheFirst(t *testing.T) {
	if err := tzdb.BuiltIn().CanReplace(tzdb.First(), tzdb.BuiltIn().Date); err != nil {
		t.Error(err)
	}
}

func TestOnlyZonesThatKeepAnotherTimeHaveChanged(t *testing.T) {
	// Berlin and Rome have different pasts, and so different files.
	later := tzdbtest.Later(t, map[string]string{"Asia/Shanghai": "Asia/Tokyo", "Europe/Berlin": "Europe/Rome", "Europe/Oslo": "Africa/Lagos"})
	if got := later.ChangesFrom(tzdb.BuiltIn()); !slices.Equal(got, []string{"Asia/Shanghai", "Europe/Oslo"}) {
		t.Errorf("got %q", got)
	}
}

func TestAWheelAndAFolderWithoutLinksGiveTheSameRelease(t *testing.T) {
	files := tzdbtest.Files(t, "", nil)
	var wheel bytes.Buffer
	packer := zip.NewWriter(&wheel)
	nested := fstest.MapFS{"tzdata/__init__.py": {}}
	for name, file := range files {
		nested["tzdata/zoneinfo/"+name] = file
	}
	if err := packer.AddFS(nested); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	fromWheel, err := tzdb.PackZip(wheel.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	delete(files, "Canada/Pacific")
	files["localtime"] = files["Asia/Tokyo"]
	fromFolder, err := tzdb.Pack(files)
	if err != nil {
		t.Fatal(err)
	}
	if fromWheel.Archive() != fromFolder.Archive() || !slices.Equal(fromWheel.Names(), tzdb.BuiltIn().Names()) || !fromWheel.Date.Equal(tzdb.BuiltIn().Date) {
		t.Errorf("they differ: %s of %s, and %s of %s", fromWheel.Release, fromWheel.Date, fromFolder.Release, fromFolder.Date)
	}
}

func TestBadZoneDataIsRefusedWithItsCause(t *testing.T) {
	index := func(text string) func(fstest.MapFS) {
		return func(files fstest.MapFS) { files["tzdata.zi"].Data = []byte(text) }
	}
	for cause, spoil := range map[string]func(fstest.MapFS){
		"has no tzdata.zi":              func(files fstest.MapFS) { delete(files, "tzdata.zi") },
		"does not begin with a line":    index("Z UTC 0 - UTC\n"),
		`"Asia/Tokyo" is listed`:        func(files fstest.MapFS) { delete(files, "Asia/Tokyo") },
		`"../etc/passwd" is listed`:     index("# version 2026a\nL Etc/UTC ../etc/passwd\n"),
		`"Asia/Tokyo" is damaged`:       func(files fstest.MapFS) { files["Asia/Tokyo"].Data = []byte("TZif2") },
		"larger than 1 MiB":             index(strings.Repeat("#", 2<<20)),
		"2019a is older than":           index("# version 2019a\n"),
		"a year that has not come":      index("# version 2999a\n"),
		"lacks the zone Africa/Abidjan": index("# version " + tzdb.BuiltIn().Release + "z\nZ Etc/UTC 0 - UTC\n"),
	} {
		files := tzdbtest.Files(t, "z", nil)
		spoil(files)
		data, err := tzdb.Pack(files)
		if err == nil {
			err = data.CanReplace(tzdb.BuiltIn(), tzdb.BuiltIn().Date)
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if _, err := tzdb.PackZip([]byte("\x1f\x8b a tarball")); err == nil || !strings.Contains(err.Error(), "not a zip file") {
		t.Errorf("got %v", err)
	}
}

func TestAReleaseIsOldOnceIANAWouldHaveMadeAnother(t *testing.T) {
	first := tzdb.First()
	if first.IsOld(time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)) || !first.IsOld(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("%s is of %s", first.Release, first.Date)
	}
	files := tzdbtest.Files(t, "", nil)
	files["tzdata.zi"].ModTime = tzdb.BuiltIn().Date.AddDate(5, 0, 0)
	if copied, err := tzdb.Pack(files); err != nil || !copied.IsOld(tzdb.BuiltIn().Date.AddDate(2, 0, 0)) {
		t.Errorf("a fresh copy of an old release passes for new: %v", err)
	}
}
