package argonhash

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestAHashIsSaltedAndMatchesOnlyItsPassword(t *testing.T) {
	passwords := New()
	// bcrypt would ignore whatever follows 72 bytes.
	long := strings.Repeat("密", 30)
	hash, err := passwords.Hash(t.Context(), long)
	if again, _ := passwords.Hash(t.Context(), long); err != nil || again == hash {
		t.Fatalf("hashes %q and %q, %v", hash, again, err)
	}
	for _, c := range []struct {
		password, hash string
		want           bool
	}{{long, hash, true}, {long + "x", hash, false}, {"", hash, false}, {"", "", false}} {
		if got, err := passwords.Matches(t.Context(), c.password, c.hash); got != c.want || err != nil {
			t.Errorf("%+v: %v, %v", c, got, err)
		}
	}
}

func TestADamagedHashIsAnError(t *testing.T) {
	for _, hash := range []string{
		"plain", prefix + "m=8,t=1,p=1$AAAA", prefix + "m=8,t=0,p=1$AAAA$AAAA", prefix + "m=8,t=1,p=1$!$AAAA",
		prefix + "m=262145,t=1,p=1$AAAA$AAAA", prefix + "m=8,t=33,p=1$AAAA$AAAA",
	} {
		if matches, err := New().Matches(t.Context(), "plain", hash); matches || !errors.Is(err, errMalformed) {
			t.Errorf("%q: %v, %v", hash, matches, err)
		}
	}
}

func TestALoginGivesUpWhileEveryTurnIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passwords := New()
		for range cap(passwords.semaphore) {
			passwords.semaphore <- struct{}{}
		}
		if _, err := passwords.Matches(t.Context(), "any", ""); !fault.Is(err, fault.Unavailable) {
			t.Errorf("got %v", err)
		}
	})
}

func FuzzStoredHash(f *testing.F) {
	f.Add(prefix + "m=19456,t=2,p=1$AAAA$AAAA")
	f.Add(prefix + "m=4294967295,t=1,p=256$$")
	f.Fuzz(func(t *testing.T, hash string) {
		// The library panics on a zero, and takes whatever memory it is told to.
		if stated, _, _, err := parse(hash); err == nil && (stated.passes == 0 || stated.threads == 0 || stated.memoryKiB > maxMemoryKiB) {
			t.Fatalf("it would be checked at the cost %+v", stated)
		}
	})
}
