package jobfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is room for some 100,000 jobs.
const MaxFileBytes = 16 << 20

// A byte order mark starts a line where files were joined with cat.
var lineEnds = strings.NewReplacer("\r\n\uFEFF", "\n", "\n\uFEFF", "\n", "\r\n", "\n", "\r", "\n")

// ReadText returns input as UTF-8 whose lines end in LF. It takes up to limit
// bytes. If input could be read at all, the error is Mistakes.
func ReadText(name string, input io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(input, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", Mistakes{{File: name, Cause: fmt.Sprintf("is larger than %s, the most for one file", size(limit))}}
	}
	text, mistake := decodeText(data)
	if mistake != nil {
		mistake.File = name
		return "", Mistakes{*mistake}
	}
	return text, nil
}

// ReadFile is ReadText for the file at path.
func ReadFile(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadText(path, file, limit)
}

func size(bytes int) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

func decodeText(data []byte) (string, *Mistake) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &Mistake{Cause: err.Error()}
	}
	text := lineEnds.Replace(string(data))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", &Mistake{Line: number, Cause: "is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return text, nil
}
