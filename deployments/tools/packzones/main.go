// Command packzones is the second half of `make zones`: it turns a wheel of
// PyPI's package tzdata into the archive that is built into Hotaru.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: packzones WHEEL ARCHIVE")
		os.Exit(2)
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "packzones:", err)
		os.Exit(1)
	}
}

func pack(wheelPath, archivePath string) error {
	wheel, err := os.ReadFile(wheelPath)
	if err != nil {
		return err
	}
	data, err := tzdb.PackZip(wheel)
	if err != nil {
		return fmt.Errorf("%s: %w", wheelPath, err)
	}
	present := tzdb.BuiltIn()
	if err := data.CanReplace(present, time.Now()); err != nil {
		return err
	}
	fmt.Printf("%s replaces %s. Changed zones: %s\n", data.Release, present.Release, strings.Join(data.ChangesFrom(present), " "))
	return os.WriteFile(archivePath, []byte(data.Archive()), 0o644)
}
