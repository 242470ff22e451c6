package backup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// sumsFile is in the form that sha256sum checks. SQLite itself does not notice a changed value.
const sumsFile = "SHA256SUMS"

// ErrDamaged is returned for a backup that is not as it was taken.
var ErrDamaged = errors.New("is damaged")

func sumLine(folder, name string) (string, error) {
	file, err := os.Open(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x  %s", sum.Sum(nil), name), err
}

func writeSums(folder string) error {
	var sums string
	for _, name := range stores {
		line, err := sumLine(folder, name)
		if err != nil {
			return err
		}
		sums += line + "\n"
	}
	return atomicfile.Write(filepath.Join(folder, sumsFile), sums, 0o600)
}

// checkSums accepts a folder that has no checksums, such as a copy of a data folder.
func checkSums(folder string) error {
	sums, err := jobfile.ReadFile(filepath.Join(folder, sumsFile), 4<<10)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range stores {
		line, err := sumLine(folder, name)
		if err != nil {
			return err
		}
		if !strings.Contains(sums, line) {
			return fmt.Errorf("%s %w: it does not match %[3]s; if it was changed on purpose, or has been served, delete %[3]s",
				filepath.Join(folder, name), ErrDamaged, sumsFile)
		}
	}
	return nil
}
