package job_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
)

func TestAMaskKeepsAStoredSecretAndCannotRevealIt(t *testing.T) {
	with := func(value string, secrets ...string) spec.Job {
		return spec.Job{Params: map[string]string{"token": value, "day": "monday"}, SecretParams: secrets}
	}
	secret := with("hunter2", "token")
	if got, err := job.Unmask(job.Masked(secret), secret); !reflect.DeepEqual(got, with("hunter2", "token")) || err != nil {
		t.Errorf("saved again as %+v: %v", got, err)
	}
	for name, pair := range map[string][2]spec.Job{"no longer secret": {with(spec.Masked), secret}, "never stored": {job.Masked(secret), {}}} {
		if _, err := job.Unmask(pair[0], pair[1]); !slices.Equal(refusedPaths(err), []string{"params.token"}) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRedactHidesASecretThatHoldsOrOverlapsAnother(t *testing.T) {
	params := map[string]string{"short": "abc", "long": "abcdef", "next": "efgh", "empty": "", "day": "monday"}
	if got, want := job.Redact("abcdefgh abc monday", []string{"short", "long", "next", "empty"}, params), spec.Masked+" "+spec.Masked+" monday"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzRedactLeavesNoSecretAndKeepsTextSmall(f *testing.F) {
	f.Add("a*b", "*", "**")
	f.Add("abcdef aaa", "abc", "bcdef")
	f.Add("nothing", "", "secret")
	f.Fuzz(func(t *testing.T, text, first, second string) {
		got := job.Redact(text, []string{"1", "2", "1", "1"}, map[string]string{"1": first, "2": second})
		found := false
		for _, value := range []string{first, second} {
			found = found || value != "" && strings.Contains(text, value)
			if value != "" && !strings.Contains(value, "*") && strings.Contains(got, value) {
				t.Errorf("%q still shows %q", got, value)
			}
		}
		if !found && got != text || len(got) > len(text)*len(spec.Masked) {
			t.Errorf("%q became %.100q, of %d bytes", text, got, len(got))
		}
	})
}
