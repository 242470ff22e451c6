// Command genlocale writes the console's English catalogue from the source of the repository at the given root.
//
// It reads only syntax, so it needs no import of the other services. It fails, and names the place, if a code is empty,
// malformed or not a literal, or has two formats. It writes the catalogue of the rest all the same.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	consoleFolder = "admin-svc/internal/adapters/console"
	englishFile   = consoleFolder + "/locales/en.json"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: genlocale ROOT")
		os.Exit(2)
	}
	if err := generate(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func generate(root string) error {
	found, err := extract(os.DirFS(root))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(root, englishFile), found.encode(), 0o644); err != nil {
		return err
	}
	if len(found.problems) > 0 {
		return fmt.Errorf("%s\ngenlocale: %d problems", strings.Join(found.problems, "\n"), len(found.problems))
	}
	return nil
}
