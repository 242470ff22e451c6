package protocol

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzCuttingLeavesJSONAndTheStartOfEachText(f *testing.F) {
	// The cut falls on each byte of each kind of escape.
	for most := range uint8(30) {
		f.Add("x\"\\账\x00u\x01\n🧾 and more", most, most%7)
	}
	f.Fuzz(func(t *testing.T, text string, most, step uint8) {
		text = strings.ToValidUTF8(text, "?")
		line, _ := json.Marshal([]string{text, "z"}) // Text always encodes.
		c := truncator{limit: 1 + int(most)}
		for part := range slices.Chunk(line, 1+int(step)) {
			c.add(part)
		}
		var got []string
		if err := json.Unmarshal(c.kept, &got); err != nil || len(got) != 2 || got[1] != "z" {
			t.Fatalf("%s became %s: %v", line, c.kept, err)
		}
		const frame = len(`["","z"]`)
		written, kept := len(line)-frame, len(c.kept)-frame
		if !strings.HasPrefix(text, strings.TrimRight(got[0], string(utf8.RuneError))) || kept < min(written, c.limit) || kept >= c.limit+len(`\u0000`) {
			t.Errorf("cut at %d, %s became %s", c.limit, line, c.kept)
		}
	})
}
