//go:build linux

package limits_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
)

const wrongPassword = "the user name or the password is wrong"

func testWrongPasswords(t *testing.T, h *harness.Hotaru) {
	const right = "the right password"
	harness.Must(h.API.CreateUser(t.Context(), api.UserRequest{Name: "liming", Password: right}))(t)
	logIn := func(password string) func() error {
		return func() error { return errorOf(h.API.Login(t.Context(), "liming", password)) }
	}
	for range 10 {
		check(t, logIn(right)())
		wantRefusal(t, http.StatusUnauthorized, wrongPassword, logIn("a guess"))
	}
	wantRefusal(t, http.StatusTooManyRequests, "too many wrong passwords; try again in", logIn(right))
	harness.Must(h.API.Login(t.Context(), "admin", h.Password))(t)
}

// Checking a password takes 19 MiB, so these would take several times the cap if all were checked at once.
func testLoginsAtOnce(t *testing.T, h *harness.Hotaru) {
	const room = 50
	answers := make([]error, 4*room)
	var logins sync.WaitGroup
	defer logins.Wait()
	for i := range answers {
		logins.Go(func() { answers[i] = errorOf(h.API.Login(t.Context(), fmt.Sprint("stranger-", i), "a guess")) })
	}
	runOrdinaryJob(h)
	logins.Wait()

	// On a slow machine, one that has been let in may wait in vain.
	refused := slices.DeleteFunc(slices.Clone(answers), func(err error) bool {
		return isRefusal(err, http.StatusUnauthorized, wrongPassword) || isRefusal(err, http.StatusServiceUnavailable, "too many logins are waiting")
	})
	if len(refused) == 0 || len(answers)-len(refused) < room {
		t.Errorf("%d of %d logins were refused at once", len(refused), len(answers))
	}
	for _, err := range refused {
		if !isRefusal(err, http.StatusTooManyRequests, "too many logins from this address are waiting") {
			t.Fatalf("a login got %#v", err)
		}
	}
	harness.Must(h.API.Login(t.Context(), "admin", h.Password))(t)
}
