package xxl

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

func TestANameIsCheckedByTheAddressThatIsDialled(t *testing.T) {
	var calls atomic.Int64
	executor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprint(w, `{"code":200}`)
	}))
	defer executor.Close()
	beat := func(network string) error {
		p := peer{client: newClient([]netip.Prefix{netip.MustParsePrefix(network)}), url: strings.Replace(executor.URL, "127.0.0.1", "localhost", 1)}
		_, err := p.call(t.Context(), "/beat", struct{}{})
		return err
	}
	if err := beat("127.0.0.2/32"); !errors.Is(err, errNotConnected) || !strings.Contains(err.Error(), "outside the networks") || calls.Load() != 0 {
		t.Errorf("outside the networks it had %d calls: %v", calls.Load(), err)
	}
	if err := beat("127.0.0.1/32"); err != nil {
		t.Errorf("inside the networks: %v", err)
	}
}
