package text_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/domain/text"
)

func TestAMessageKeepsTheCodesOfItsArguments(t *testing.T) {
	cause := text.Errorf("too-long", "it has %d bytes", 70)
	message := text.New("refused", "job %q was refused: %v, not %v", "a", cause, fmt.Errorf("wrapped: %w", cause))
	const want = `{"text":"job \"a\" was refused: it has 70 bytes, not wrapped: it has 70 bytes","code":"refused","args":[{"text":"a"},` +
		`{"text":"it has 70 bytes","code":"too-long","args":[{"text":"70"}]},{"text":"wrapped: it has 70 bytes"}]}`
	for _, form := range []any{message, message.View()} {
		if got, err := json.Marshal(form); string(got) != want {
			t.Errorf("got %s, %v", got, err)
		}
	}
	if back := text.FromView(message.Text, message.Coded.View()); !reflect.DeepEqual(back, message) {
		t.Errorf("it came back as %+v", back)
	}
}

func TestAnArgumentIsCutOnlyIfTheEnglishCutsIt(t *testing.T) {
	message := text.New("unknown", "%.8q is unknown", strings.Repeat("账", 1<<20))
	if got := message.Args[0].Text; got != strings.Repeat("账", 256)+"…" {
		t.Errorf("it has %d bytes", len(got))
	}
	trace := strings.Repeat("账", 3000)
	if got := text.New("failed", "it failed: %s", trace).Args[0].Text; got != trace {
		t.Errorf("one that the English shows whole has %d bytes", len(got))
	}
}

func TestSentencesAreJoinedInOrder(t *testing.T) {
	got := text.Sentences(text.New("first", "One."), text.Plain("Two."))
	if got.Text != "One. Two." || got.Code != text.SentencesCode || len(got.Args) != 2 || got.Args[0].Code != "first" {
		t.Errorf("got %+v", got)
	}
}
