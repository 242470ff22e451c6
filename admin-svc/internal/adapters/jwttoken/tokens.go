// Package jwttoken makes and reads login tokens as JWTs.
package jwttoken

import (
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	issuer   = "hotaru"
	audience = "hotaru-api"
	lifetime = time.Hour
	// maxSession is how long refreshes can make one login last.
	maxSession = 12 * time.Hour
	// leeway allows for nodes whose clocks differ.
	leeway = 30 * time.Second
	// minKeyBytes is checked here because the library accepts even an empty key.
	minKeyBytes = 32
)

// Tokens implements identity.Sessions. A token names its session and carries no rights.
type Tokens struct {
	key    []byte
	parser *jwt.Parser
}

// New returns tokens that are signed with key.
func New(key []byte) (*Tokens, error) {
	if len(key) < minKeyBytes {
		return nil, fmt.Errorf("the signing key has %d bytes; it needs %d", len(key), minKeyBytes)
	}
	return &Tokens{key: key, parser: jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
		jwt.WithExpirationRequired(),
		jwt.WithIssuer(issuer),
		jwt.WithAudience(audience),
		jwt.WithLeeway(leeway),
	)}, nil
}

type sessionClaims struct {
	jwt.RegisteredClaims
	Stamp string `json:"stamp"`
	// Began is in seconds since 1970.
	Began int64 `json:"auth_time"`
}

// Issue implements identity.Sessions.
func (t *Tokens) Issue(session identity.Session) (api.Login, error) {
	now := time.Now()
	claims := sessionClaims{Stamp: session.SecurityStamp, Began: session.StartedAt.Unix(), RegisteredClaims: jwt.RegisteredClaims{
		Issuer:    issuer,
		Audience:  jwt.ClaimStrings{audience},
		Subject:   session.User,
		IssuedAt:  jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(min(lifetime, session.StartedAt.Add(maxSession).Sub(now)))),
	}}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(t.key)
	if err != nil {
		return api.Login{}, fmt.Errorf("sign a token: %w", err)
	}
	return api.Login{Token: token, ExpiresAt: claims.ExpiresAt.UTC()}, nil
}

// Verify implements identity.Sessions.
func (t *Tokens) Verify(token string) (identity.Session, error) {
	var claims sessionClaims
	_, err := t.parser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return t.key, nil })
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return identity.Session{}, fault.New(fault.Unauthenticated, "login-expired", "the token has expired; log in again")
	case err != nil:
		return identity.Session{}, fault.New(fault.Unauthenticated,
			"login-not-issued-here", "the token is not one that this Hotaru issued; log in again")
	}
	return identity.Session{User: claims.Subject, SecurityStamp: claims.Stamp, StartedAt: time.Unix(claims.Began, 0)}, nil
}
