package firefly

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Server is a Firefly server, with a token, a user and password, or neither.
type Server struct {
	Token, User, Password string

	api string
}

// ParseAddress takes the URL of the server, of its API or of its jobs. No error repeats any of it.
func ParseAddress(address string) (Server, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || strings.Contains(parsed.Path, "@") {
		return Server{}, fault.New(fault.Invalid, "", "Firefly's URL must be like http://HOST:9710")
	}
	base := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/api/jobs"), "/api")
	s := Server{User: parsed.User.Username(), api: (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: base + "/api"}).String()}
	s.Password, _ = parsed.User.Password()
	return s, nil
}

// Read returns the jobs, each as its fields.
func (s Server) Read(ctx context.Context) ([]map[string]string, error) {
	if s.User != "" {
		var login struct {
			AccessToken string `json:"accessToken"`
		}
		body, _ := json.Marshal(map[string]string{"username": s.User, "password": s.Password}) // Text always encodes.
		s.Token = ""
		answer, err := s.call(ctx, http.MethodPost, "/auth/login", body)
		if err == nil {
			err = decode(answer, &login)
		}
		if err != nil {
			return nil, err
		}
		s.Token = login.AccessToken
	}
	if strings.HasPrefix(s.Token, "ffk_") {
		return nil, fault.New(fault.Unauthenticated, "", "the token is an integration key, with which Firefly lists no jobs")
	}
	answer, err := s.call(ctx, http.MethodGet, "/jobs", nil)
	if err != nil {
		return nil, err
	}
	return ParseJobs(answer)
}

func (s Server) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.api+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("call Firefly: %w", err)
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	// A redirect would be sent the token or the password.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	var data []byte
	if err == nil {
		defer response.Body.Close()
		data, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	}
	switch {
	case errors.Is(err, context.Canceled):
		return nil, err
	case err != nil:
		return nil, fault.New(fault.Unavailable, "", "cannot read Firefly: %v", err)
	case response.StatusCode != http.StatusOK:
		return nil, statusError(response, data)
	}
	return data, nil
}

func statusError(response *http.Response, body []byte) error {
	var reply struct {
		Error string `json:"error"`
	}
	_ = json.Unmarshal(body, &reply) // A proxy's page has no code.
	answer := strings.TrimSpace(fmt.Sprintf("%s answered %d %.64s", response.Request.URL, response.StatusCode, reply.Error))
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fault.New(fault.Unauthenticated, "", "%s", answer)
	case status/100 == 3:
		return fault.New(fault.Invalid, "", "%s, a redirect to %.200q, which is not followed; if that is Firefly, give that URL", answer,
			response.Header.Get("Location"))
	case status == http.StatusNotFound:
		return fault.New(fault.NotFound, "", "%s", answer)
	case status == http.StatusTooManyRequests || status > http.StatusInternalServerError:
		return fault.New(fault.Unavailable, "", "%s", answer)
	default:
		return errors.New(answer)
	}
}
