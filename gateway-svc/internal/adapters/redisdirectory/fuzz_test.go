package redisdirectory

import (
	"strings"
	"testing"
)

// No client is made, so nothing is dialled.
func FuzzNoErrorQuotesAPasswordWhereverItIsInTheURL(f *testing.F) {
	f.Add("redis://me:", "@127.0.0.1:1/2?prefix=a")
	f.Add("rediss+cluster://127.0.0.1:1?addr=", "&skip_verify=true")
	f.Add("redis://127.0.0.1:1/", "?master_name=m&password=%zz")
	f.Fuzz(func(t *testing.T, before, after string) {
		const password = "hunter2"
		switch connect, prefix, err := parseURL(before + password + after); {
		case err != nil && strings.Contains(err.Error(), password):
			t.Errorf("the error is %q", err)
		case err == nil && (connect == nil || prefix == "" || strings.ContainsAny(prefix, "{}")):
			t.Errorf("it is taken, with the prefix %q", prefix)
		}
	})
}
