package harness

import (
	"slices"
	"testing"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// Launch starts the plain `hotaru serve` through a launcher, such as prlimit with its
// flags, or through none. It returns at once, with the API's URL for LogIn.
func Launch(t testing.TB, launcher []string, store database.Config, env ...string) (*Hotaru, *Process, string) {
	t.Helper()
	h, gateway := newHotaru(t), testserver.FreeAddr(t)
	url, ports := h.adminPorts()
	h.Gateways = []string{gateway}
	env = slices.Concat(h.secrets(), ports, []string{"HOTARU_DATA_DIR=" + store.DataDir, "HOTARU_DATABASE_URL=" + store.URL, "HOTARU_GATEWAY_ADDR=" + gateway}, env)
	return h, Start(t, "serve", env, slices.Concat(launcher, []string{PlainProgram(t, HotaruProgram), "serve"})...), url
}
