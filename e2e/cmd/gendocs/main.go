// Command gendocs writes the generated pages of docs/reference. Its argument is the checkout's root.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/hotaru/hotaru/e2e/manual/reference"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gendocs ROOT")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal("gendocs: ", err)
	}
}

func generate(root string) error {
	// The programs are built as `make build` does, so that Go can reuse that work.
	build := exec.Command("go", "build", "-trimpath", "-o", "bin/")
	build.Dir, build.Env, build.Stderr = root, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	var executables []string
	for _, program := range reference.Programs {
		build.Args = append(build.Args, "./"+program)
		executables = append(executables, filepath.Join(root, "bin", path.Base(program)))
	}
	if err := build.Run(); err != nil {
		return fmt.Errorf("build the programs: %w", err)
	}
	pages, err := reference.Generate(root, executables)
	if err != nil {
		return err
	}
	for name, text := range pages {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
