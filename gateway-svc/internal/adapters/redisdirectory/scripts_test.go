package redisdirectory

import (
	"regexp"
	"testing"
)

// The proxies in front of hosted clusters route a script by reading its text, and refuse a key that is given in another way.
func TestEachCallOfAScriptNamesItsKeyAsKEYS(t *testing.T) {
	calls := regexp.MustCompile(`redis\.p?call\(([^,)]*)(, KEYS\[1\])?`).FindAllStringSubmatch(exchangeScript+withdrawScript, -1)
	for _, call := range calls {
		if call[1] != "'TIME'" && call[2] == "" {
			t.Errorf("%s has another key", call[0])
		}
	}
	if len(calls) == 0 {
		t.Error("no call was found")
	}
}
