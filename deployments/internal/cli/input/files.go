package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/importers"
)

const maxImportedFiles = 10_000

// FileFilter says whether to read a file that is found in a folder, and if not, how much that matters.
type FileFilter func(path string) (read bool, otherwise importers.Kind)

// EachFile calls read for each path, and for each wanted file in the paths that are folders.
// It returns a note on each file that it skips.
func EachFile(
	ctx context.Context, paths []string, wanted FileFilter, stdin io.Reader, read func(name string, source io.Reader) error,
) ([]importers.Note, error) {
	notes, err := Interruptibly(ctx, func() ([]importers.Note, error) {
		files, notes, err := listFiles(paths, wanted)
		for i := 0; err == nil && i < len(files); i++ {
			err = WithFile(files[i], stdin, read)
		}
		return notes, err
	})
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, exit.Invalidf("%w", err)
	}
	return notes, err
}

// WithFile opens the file at path for read. The path - is standard input.
func WithFile(path string, stdin io.Reader, read func(name string, source io.Reader) error) error {
	if path == "-" {
		return read("<stdin>", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name each file", path)
	}
	return read(path, file)
}

// listFiles lists each file once, since a crontab that was read twice would run twice.
func listFiles(paths []string, wanted FileFilter) (files []string, skipped []importers.Note, err error) {
	seen := map[string]bool{}
	add := func(path string) {
		if absolute, _ := filepath.Abs(path); !seen[absolute] {
			seen[absolute] = true
			files = append(files, path)
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
			add(root)
			continue
		}
		// With the separator, a link to a folder is followed.
		root += string(filepath.Separator)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), ".")
			read, otherwise := wanted(path)
			switch info, _ := os.Stat(path); {
			case err != nil:
				return err
			case len(files)+len(skipped) == maxImportedFiles:
				return exit.Invalidf("there are more than %d files; import them in parts", maxImportedFiles)
			case entry.IsDir() && hidden:
				return fs.SkipDir
			case entry.IsDir() || hidden:
			case info == nil || !info.Mode().IsRegular() || !read:
				skipped = append(skipped, importers.Note{
					Kind: otherwise, About: path, Text: "passed over for its name or type; to have it read, name it",
				})
			default:
				add(path)
			}
			return nil
		})
		if err != nil {
			return nil, nil, fmt.Errorf("list the files: %w", err)
		}
	}
	return files, skipped, nil
}
