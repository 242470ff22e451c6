package message_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

func FuzzCleanTextSuitsEveryStore(f *testing.F) {
	for _, seed := range []string{"", "ledger is closed", "a\x00b", "\xff\xfe", strings.Repeat("账", 30), strings.Repeat("\x00", 20), strings.Repeat("\xff", 99)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const limit = 40
		usable := func(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") && len(s) <= limit }
		got := message.CleanText(text, limit)
		if !usable(got) || usable(text) && got != text || len(text) > limit && !strings.HasSuffix(got, "[cut]") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestCleanMessageCleansArgumentsAndDropsTheCodeOfWhatIsCut(t *testing.T) {
	named := func(name string) text.Message { return message.CleanMessage(text.New("named", "it is %q", name), 40) }
	if got := named("a\x00b"); got.Code != "named" || got.Args[0].Text != "a\ufffdb" {
		t.Errorf("got %#v", got)
	}
	if got := named(strings.Repeat("a", 40)); got.Code != "" || got.Args != nil || !strings.HasSuffix(got.Text, "[cut]") {
		t.Errorf("got %#v", got)
	}
}
