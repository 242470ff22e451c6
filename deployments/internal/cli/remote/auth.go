package remote

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/credentials"
)

// minRenewalInterval keeps a failing renewal, or a clock that is ahead, from doubling every call.
const minRenewalInterval = 30 * time.Second

// authTransport adds the token to each request. It renews a login before it expires,
// also in the middle of a long wait.
type authTransport struct {
	anonymous client.Client

	mu          sync.Mutex
	token       string
	lastRenewal time.Time
}

func (s *authTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if token := s.freshToken(request.Context()); token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return s.anonymous.Transport.RoundTrip(request)
}

// freshToken renews the login if that is due, and returns the token. A failure to renew is ignored:
// the token may still be valid, and otherwise the request fails with the reason.
func (s *authTransport) freshToken(ctx context.Context) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastRenewal) < minRenewalInterval || !needsRenewal(s.token) {
		return s.token
	}
	former := s.anonymous
	former.Token = s.token
	s.lastRenewal = time.Now()
	if login, err := former.Refresh(ctx); err == nil && login.Token != "" {
		s.token = login.Token
		// A logout, or a login as someone else, that came meanwhile must stand.
		if saved, _ := credentials.Load(former.URL); saved == former.Token {
			_ = credentials.Save(former.URL, s.token)
		}
	}
	return s.token
}

// needsRenewal reports whether token is a login that is a tenth of the way to its expiry. Renewing
// so early leaves the user nearly a whole lifetime until the next command.
func needsRenewal(token string) bool {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return false
	}
	var claims struct{ Iat, Exp float64 }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	return err == nil && json.Unmarshal(payload, &claims) == nil && float64(time.Now().Unix()) >= claims.Iat+(claims.Exp-claims.Iat)/10
}
