package document_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func TestEveryBadDurationHasACode(t *testing.T) {
	for written, want := range map[string]string{
		"5":                     "duration-no-unit",
		"1mo":                   "duration-not-fixed",
		"P1M":                   "duration-iso-months",
		"999999d":               "duration-overflows",
		"soon":                  "duration-malformed",
		"-1s":                   "duration-negative",
		`5"x`:                   "duration-unknown-unit",
		strings.Repeat("0", 65): "value-too-long",
	} {
		if _, err := document.ParseDuration(spec.Duration(written)); text.Of(err).Code != want {
			t.Errorf("%q: got %#v, want the code %s", written, err, want)
		}
	}
}
