package reference

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestALimitIsPrintedFromItsConstantOrIsAnError(t *testing.T) {
	all := constants{}
	for folder, source := range map[string]string{
		"svc/wire": "package wire; const MaxLog = 1 << 20; const maxReply = 1500",
		"svc/xxl":  "package xxl; const (maxReply, maxCalls = 7 * wire.MaxLog, (own + 1) * 1000; own = 15; life = 48 * time.Hour)",
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		all.add(folder, file)
	}
	for _, c := range []struct {
		reference     string
		format        func(int64) string
		want, wantErr string
	}{
		{"xxl.maxReply", formatSize, "7 MiB", ""},
		{"wire.maxReply", formatSize, "1,500 bytes", ""},
		{"svc.maxCalls", formatCount, "16,000", ""},
		{"xxl.life", formatDuration, "2 days", ""},
		{"xxl.renamed", formatCount, "", "the limit xxl.renamed: 0 constants match"},
		{"wire.maxCalls", formatCount, "", `declared in ["svc/xxl"]`},
		{"svc.maxReply", formatCount, "", "2 constants match"},
	} {
		got, err := all.formatter(c.format)(c.reference)
		if got != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: got %q and %v, want %q and %q", c.reference, got, err, c.want, c.wantErr)
		}
	}
}
