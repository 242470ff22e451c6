package jwttoken

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

var key = bytes.Repeat([]byte{7}, minKeyBytes)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestATokenLastsUntilItsStatedExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens := must(New(key))
		login := must(tokens.Issue(identity.Session{User: "ada", SecurityStamp: "s", StartedAt: time.Now()}))
		time.Sleep(time.Until(login.ExpiresAt))
		if session, err := tokens.Verify(login.Token); session.User != "ada" || session.SecurityStamp != "s" || err != nil {
			t.Errorf("at expiry: %+v, %v", session, err)
		}
		time.Sleep(leeway + time.Second)
		if _, err := tokens.Verify(login.Token); !fault.Is(err, fault.Unauthenticated) || !strings.Contains(err.Error(), "expired") {
			t.Errorf("after expiry: %v", err)
		}
	})
}

func TestRefreshesDoNotOutlastTheSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens, began := must(New(key)), time.Now()
		login := must(tokens.Issue(identity.Session{User: "ada", StartedAt: began}))
		for range maxSession/lifetime - 1 {
			time.Sleep(time.Until(login.ExpiresAt))
			login = must(tokens.Issue(must(tokens.Verify(login.Token))))
		}
		time.Sleep(lifetime / 2)
		login = must(tokens.Issue(must(tokens.Verify(login.Token))))
		if !login.ExpiresAt.Equal(began.Add(maxSession)) {
			t.Errorf("a session of %v lasts until %v", began, login.ExpiresAt)
		}
	})
}

func TestTokensMadeAnyOtherWayAreRefused(t *testing.T) {
	tokens := must(New(key))
	sign := func(method jwt.SigningMethod, key any, omit string) string {
		claims := jwt.MapClaims{"iss": issuer, "aud": audience, "sub": "ada", "exp": time.Now().Add(time.Hour).Unix()}
		delete(claims, omit)
		return must(jwt.NewWithClaims(method, claims).SignedString(key))
	}
	if _, err := tokens.Verify(sign(jwt.SigningMethodHS256, key, "")); err != nil {
		t.Fatalf("the sound token: %v", err)
	}
	for name, token := range map[string]string{
		"unsigned":       sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, ""),
		"another method": sign(jwt.SigningMethodHS512, key, ""),
		"another key":    sign(jwt.SigningMethodHS256, key[1:], ""),
		"no expiry":      sign(jwt.SigningMethodHS256, key, "exp"),
		"no issuer":      sign(jwt.SigningMethodHS256, key, "iss"),
		"no audience":    sign(jwt.SigningMethodHS256, key, "aud"),
	} {
		if _, err := tokens.Verify(token); !fault.Is(err, fault.Unauthenticated) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAShortKeyIsRefused(t *testing.T) {
	if _, err := New(key[1:]); err == nil {
		t.Error("31 bytes were accepted")
	}
}

func FuzzVerify(f *testing.F) {
	tokens, others := must(New(key)), must(New(bytes.Repeat([]byte{8}, minKeyBytes)))
	f.Add(must(others.Issue(identity.Session{User: "admin", StartedAt: time.Now()})).Token)
	f.Add(must(jwt.NewWithClaims(jwt.SigningMethodNone, jwt.MapClaims{"sub": "admin"}).SignedString(jwt.UnsafeAllowNoneSignatureType)))
	f.Fuzz(func(t *testing.T, token string) {
		if session, err := tokens.Verify(token); !fault.Is(err, fault.Unauthenticated) || session != (identity.Session{}) {
			t.Fatalf("got %+v, %v", session, err)
		}
	})
}
