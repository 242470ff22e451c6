package cli_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAHostCommandCreatesNothingInTheWrongPlace(t *testing.T) {
	serve(t, nil)
	empty := t.TempDir()
	t.Setenv("HOTARU_DATA_DIR", filepath.Join(empty, "data"))
	folder := filepath.Join(empty, "backup")
	for _, args := range [][]string{{"backup", folder}, {"restore", folder}, {"restore", "--in-place"}, {"reset-password"}} {
		run(args...).expect(t, 3, "holds no data of Hotaru")
	}
	run("restore").expect(t, 2, "or else --in-place")
	run("restore", folder, "--in-place").expect(t, 2, "or else --in-place")
	t.Setenv("HOTARU_DATABASE_URL", "never opened")
	run("backup", folder).expect(t, 2, "pg_dump")
	run("restore", folder).expect(t, 2, "pg_restore")
	if created, err := os.ReadDir(empty); err != nil || len(created) > 0 {
		t.Errorf("created %v, %v", created, err)
	}
}

func TestNothingStartsOnARestoreThatWasCutShort(t *testing.T) {
	serve(t, nil)
	t.Setenv("HOTARU_DATA_DIR", filepath.Dir(writeFile(t, "restore-unfinished", "")))
	run("backup", filepath.Join(t.TempDir(), "b")).expect(t, 4, "a restore that was cut short")
	run("restore", "--in-place").expect(t, 4, "a restore that was cut short")
	run("serve", "--gateway-addr=no address").expect(t, 1, "a restore that was cut short")
}
