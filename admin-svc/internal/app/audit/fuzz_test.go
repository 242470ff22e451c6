package audit

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

type readerOfAll struct{ Caller }

func (readerOfAll) ReadableGroups(string) ([]string, error) { return nil, nil }

func FuzzAuditCursor(f *testing.F) {
	for _, seed := range []string{"1893456000000000.ABC", "36028797018963967.a.b", "36028797018963968.a", "-1.a", "1.", "1.\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, after string) {
		if !utf8.ValidString(after) {
			t.Skip("both front ends refuse it")
		}
		query, err := Filter{Paging: control.Paging{After: after}}.query(readerOfAll{})
		if err != nil {
			if !fault.Is(err, fault.Invalid) {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		// A position must get through to both stores, and must not pass for none.
		if _, err := json.Marshal(query); err != nil || strings.ContainsRune(query.BeforeID, 0) || query.BeforeAt.IsZero() != (after == "") {
			t.Fatalf("got %+v, %v", query, err)
		}
	})
}
