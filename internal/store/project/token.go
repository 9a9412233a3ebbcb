package project

import (
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/griddlehq/griddle/internal/model/query"
)

const (
	maxTokenLifetime = 24 * time.Hour
	// maxTenantBytes is as long as a usage record's tenant can be.
	maxTenantBytes = 1024
)

// tokenClaims has the project's name as its issuer and the tenant as its subject.
type tokenClaims struct {
	jwt.RegisteredClaims
	// KeyID is the key that minted the token, unless the admin key did.
	KeyID string `json:"key_id,omitempty"`
}

// MintToken signs a token that reads one tenant of the caller's project until it
// expires or the caller's key is revoked. Nothing is stored.
func (s *Store) MintToken(caller Caller, tenant string, lifetime time.Duration) (token string, expiry time.Time, err error) {
	if tenant == "" || len(tenant) > maxTenantBytes {
		return "", expiry, query.Invalidf("tenant", "use 1 to %d bytes", maxTenantBytes)
	}
	if lifetime < time.Second || lifetime > maxTokenLifetime {
		return "", expiry, query.Invalidf("expires_in", "use 1 to %.0f seconds", maxTokenLifetime.Seconds())
	}
	r, err := s.live(caller.Project.ID)
	if err != nil {
		return "", expiry, err
	}
	expiry = now().Add(lifetime)
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, tokenClaims{
		RegisteredClaims: jwt.RegisteredClaims{Issuer: r.Project.Name, Subject: tenant, ExpiresAt: jwt.NewNumericDate(expiry)},
		KeyID:            caller.KeyID,
	}).SignedString(r.TokenSecret)
	if err != nil {
		return "", expiry, fmt.Errorf("sign token: %w", err)
	}
	return token, expiry, nil
}

func (s *Store) verifyToken(token string) (Caller, error) {
	var claims tokenClaims
	var issuer *record
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) {
		if issuer = s.named(claims.Issuer); issuer == nil || issuer.Deleting {
			return nil, ErrUnknownKey
		}
		return issuer.TokenSecret, nil
	}, jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired())
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return Caller{}, ErrTokenExpired
	case err != nil, claims.KeyID != "" && issuer.keyIndex(claims.KeyID) < 0:
		return Caller{}, ErrUnknownKey
	}
	return Caller{Kind: TenantToken, Project: issuer.Project, Tenant: claims.Subject}, nil
}
