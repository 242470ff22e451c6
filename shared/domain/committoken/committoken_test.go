package committoken

import (
	"strings"
	"testing"
)

func TestOnlyItsOwnKeyVerifiesAToken(t *testing.T) {
	const key Key = "one"
	token := Token{Serial: 1 << 52, Shard: 1023, Node: NodeHash("a")}
	text := key.Sign(token)
	if got, ok := key.Verify(text); !ok || got != token {
		t.Errorf("Verify = %+v, %v; want %+v", got, ok, token)
	}
	for name, bad := range map[string]string{
		"another installation's": Key("two").Sign(token),
		"a raised serial":        "7" + text[1:],
		"cut short":              text[:len(text)-2],
		"not hexadecimal":        strings.Repeat("z", len(text)),
		"empty":                  "",
	} {
		if got, ok := key.Verify(bad); ok {
			t.Errorf("%s: Verify = %+v", name, got)
		}
	}
}

func TestTheLaterTokenIsTheGreaterText(t *testing.T) {
	earlier := Key("one").Sign(Token{Serial: 0xff, Shard: 1023, Node: 1<<32 - 1})
	later := Key("two").Sign(Token{Serial: 0x100})
	if earlier >= later {
		t.Errorf("%s is not below %s", earlier, later)
	}
}

func TestAHistoryLacksOnlyCommitsThatItsNodesDidNotMake(t *testing.T) {
	const a, b, idle, stranger = 1, 2, 3, 4
	history := History{Accepted: 50, Shards: []Shard{{
		Serial: 400,
		Loads:  []Load{{Node: a, StoredSerial: 100}, {Node: idle, StoredSerial: 200}, {Node: b, StoredSerial: 200}},
	}, {Serial: 10}}}
	tests := map[string]struct {
		token Token
		lacks bool
	}{
		"the latest commit":                          {Token{Serial: 400, Node: b}, false},
		"the last commit before a takeover":          {Token{Serial: 200, Node: a}, false},
		"older than the loads that are kept":         {Token{Serial: 100, Node: stranger}, false},
		"accounted for by a restore":                 {Token{Serial: 50, Shard: 1, Node: stranger}, false},
		"above the latest commit":                    {Token{Serial: 401, Node: b}, true},
		"after the backup, and overtaken since":      {Token{Serial: 201, Node: a}, true},
		"by a node that started after the backup":    {Token{Serial: 300, Node: stranger}, true},
		"above what an earlier restore has accepted": {Token{Serial: 51, Shard: 1, Node: a}, true},
	}
	for name, test := range tests {
		if got := history.Lacks(test.token); got != test.lacks {
			t.Errorf("%s: Lacks = %v", name, got)
		}
	}
}
