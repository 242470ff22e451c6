package cli

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/deployments/internal/wholefile"
)

// renewalPause keeps a failing renewal, or a clock that is ahead, from doubling every call.
const renewalPause = 30 * time.Second

const maxTokenBytes = 64 << 10

// session presents the token with each request, and renews a login in good time,
// also in the middle of a long wait.
type session struct {
	anonymous client.Client

	mu    sync.Mutex
	token string
	tried time.Time
}

func (s *session) RoundTrip(request *http.Request) (*http.Response, error) {
	if token := s.current(request.Context()); token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return s.anonymous.Transport.RoundTrip(request)
}

// current ignores a failure to renew: the token may still serve, and otherwise the request says why not.
func (s *session) current(ctx context.Context) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.tried) < renewalPause || !ageing(s.token) {
		return s.token
	}
	former := s.anonymous
	former.Token, s.tried = s.token, time.Now()
	if login, err := former.Refresh(ctx); err == nil && login.Token != "" {
		s.token = login.Token
		// A logout, or a login as someone else, that came meanwhile must stand.
		if saved, _ := savedToken(former.URL); saved == former.Token {
			_ = saveToken(former.URL, s.token)
		}
	}
	return s.token
}

// ageing reports whether token is a login with a tenth of its life behind it. Renewing
// so early leaves nearly a whole life for the pause after a command.
func ageing(token string) bool {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return false
	}
	var claims struct{ Iat, Exp float64 }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	return err == nil && json.Unmarshal(payload, &claims) == nil && float64(time.Now().Unix()) >= claims.Iat+(claims.Exp-claims.Iat)/10
}

// tokenPath gives each server a file, so that logins to two cannot undo each other.
func tokenPath(address string) (string, error) {
	config, err := os.UserConfigDir()
	return filepath.Join(config, "hotaru", "tokens", fmt.Sprintf("%.16x", sha256.Sum256([]byte(address)))), err
}

// savedToken returns "" if there is none.
func savedToken(address string) (string, error) {
	path, err := tokenPath(address)
	if err != nil {
		return "", nil // A user with no home has saved nothing.
	}
	token, err := jobfile.ReadFile(path, maxTokenBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read the saved token: %w", err)
	}
	return strings.TrimSpace(token), nil
}

func saveToken(address, token string) error {
	path, err := tokenPath(address)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return wholefile.Write(path, token+"\n", 0o600)
}

// forgetToken reports whether there was one.
func forgetToken(address string) (bool, error) {
	path, err := tokenPath(address)
	if err != nil {
		return false, nil // A user with no home has saved nothing.
	}
	if err = os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("remove the saved token: %w", err)
	}
	return err == nil, nil
}
