package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/importing"
)

const maxImportedFiles = 10_000

// selector says whether to read a file that is found in a folder, and if not, how much that matters.
type selector func(path string) (read bool, otherwise importing.Kind)

// eachFile reads the paths, and those files in folders that are wanted. It returns a note on each of the others.
func eachFile(ctx context.Context, paths []string, wanted selector, streams Streams, read func(name string, input io.Reader) error) ([]importing.Note, error) {
	notes, err := interruptibly(ctx, func() ([]importing.Note, error) {
		files, notes, err := listFiles(paths, wanted)
		for i := 0; err == nil && i < len(files); i++ {
			err = withFile(files[i], streams, read)
		}
		return notes, err
	})
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, invalid("%w", err)
	}
	return notes, err
}

// withFile takes - for standard input.
func withFile(path string, streams Streams, read func(name string, input io.Reader) error) error {
	if path == "-" {
		return read("<stdin>", streams.In)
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

// listFiles has each file once, since a crontab that was read twice would run twice.
func listFiles(paths []string, wanted selector) (files []string, skipped []importing.Note, err error) {
	seen := map[string]bool{}
	add := func(path string) {
		if whole, _ := filepath.Abs(path); !seen[whole] {
			seen[whole], files = true, append(files, path)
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
				return invalid("there are more than %d files; import them in parts", maxImportedFiles)
			case entry.IsDir() && hidden:
				return fs.SkipDir
			case entry.IsDir() || hidden:
			case info == nil || !info.Mode().IsRegular() || !read:
				skipped = append(skipped, importing.Note{Kind: otherwise, About: path, Text: "passed over for its name or type; to have it read, name it"})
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
