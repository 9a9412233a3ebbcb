package project

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/model/query"
)

const (
	// maxKeys counts share links too.
	maxKeys       = 500
	maxOverlap    = 30 * 24 * time.Hour
	adminKeyEntry = "admin_key_hash"

	maxSharedProperties  = 100
	maxPropertyNameBytes = 1024
)

// Key is a named key or a share link of a project.
type Key struct {
	ID        string    `json:"id"`
	Kind      Kind      `json:"kind"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	// Properties are the event properties that a share link reaches.
	Properties []string `json:"properties,omitzero"`
	// ExpiresAt is set once the key has been rotated.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Secret is what a request sends. It is known when the key is made, and
	// afterwards only for a capture key, which is public.
	Secret string `json:"key,omitempty"`
}

type storedKey struct {
	Key
	Hash string `json:"hash"`
}

func (k storedKey) expired() bool { return !k.ExpiresAt.IsZero() && !time.Now().Before(k.ExpiresAt) }

// listed gives a share link that was stored without properties an empty list of them.
func (k storedKey) listed() Key {
	if k.Kind == ShareLink && k.Properties == nil {
		k.Properties = []string{}
	}
	return k.Key
}

// Keys lists a project's keys and share links, oldest first.
func (s *Store) Keys(id uint64) []Key {
	r, err := s.live(id)
	if err != nil {
		return nil
	}
	var keys []Key
	for _, stored := range r.Keys {
		if !stored.expired() {
			keys = append(keys, stored.listed())
		}
	}
	return keys
}

// CreateKey adds a key of one of the four kinds.
func (s *Store) CreateKey(ctx context.Context, id uint64, kind Kind, name string) (Key, error) {
	if !slices.Contains([]Kind{CaptureKey, WriteKey, ReadKey, SecretKey}, kind) {
		return Key{}, query.Invalidf("kind", "a project cannot hold a key of kind %q", kind)
	}
	return s.createKey(ctx, id, Key{Kind: kind, Name: name})
}

// CreateShareLink adds a share link that reaches those properties of events, and no other.
func (s *Store) CreateShareLink(ctx context.Context, id uint64, name string, properties []string) (Key, error) {
	if len(properties) > maxSharedProperties {
		return Key{}, query.Invalidf("properties", "a share link takes at most %d, not %d", maxSharedProperties, len(properties))
	}
	link := Key{Kind: ShareLink, Name: name, Properties: []string{}}
	for i, property := range properties {
		if property == "" || len(property) > maxPropertyNameBytes {
			return Key{}, query.Invalidf(fmt.Sprintf("properties[%d]", i), "a property's name has 1 to %d bytes", maxPropertyNameBytes)
		}
		if !slices.Contains(link.Properties, property) {
			link.Properties = append(link.Properties, property)
		}
	}
	return s.createKey(ctx, id, link)
}

func (s *Store) createKey(ctx context.Context, id uint64, key Key) (Key, error) {
	if err := validateLabel(key.Name); err != nil {
		return Key{}, err
	}
	_, err := s.change(ctx, id, func(r *record) error {
		if len(r.Keys) >= maxKeys {
			return query.Invalidf("name", "a project holds at most %d keys and share links; revoke one first", maxKeys)
		}
		key = r.addKey(key)
		return nil
	})
	if err != nil {
		return Key{}, err
	}
	return key, nil
}

// RotateKey makes a key of the same kind and name. The old one ends after the overlap.
func (s *Store) RotateKey(ctx context.Context, id uint64, keyID string, overlap time.Duration) (Key, error) {
	if overlap < 0 || overlap > maxOverlap {
		return Key{}, query.Invalidf("overlap", "use 0 to %.0f seconds", maxOverlap.Seconds())
	}
	var key Key
	_, err := s.change(ctx, id, func(r *record) error {
		i := r.keyIndex(keyID)
		switch {
		case i < 0 || r.Keys[i].Kind == ShareLink:
			return fmt.Errorf("key %w", ErrNotFound)
		case !r.Keys[i].ExpiresAt.IsZero():
			return query.Invalidf("overlap", "this key has been rotated already; revoke it to end it sooner")
		case overlap > 0 && len(r.Keys) >= maxKeys:
			return query.Invalidf("overlap", "a project holds at most %d keys and share links; revoke one first", maxKeys)
		}
		r.Keys[i].ExpiresAt = now().Add(overlap)
		key = r.addKey(Key{Kind: r.Keys[i].Kind, Name: r.Keys[i].Name})
		return nil
	})
	if err != nil {
		return Key{}, err
	}
	return key, nil
}

// RevokeKey ends a key or share link, and the tokens that it minted, at once.
func (s *Store) RevokeKey(ctx context.Context, id uint64, keyID string) error {
	_, err := s.change(ctx, id, func(r *record) error {
		i := r.keyIndex(keyID)
		if i < 0 {
			return fmt.Errorf("key %w", ErrNotFound)
		}
		r.Keys = slices.Concat(r.Keys[:i], r.Keys[i+1:])
		return nil
	})
	return err
}

// SetAdminKey makes configured the admin key, in place of any earlier one. If
// configured is empty the earlier one stays; if there is none either, it makes
// one and returns it, for the only time.
func (s *Store) SetAdminKey(ctx context.Context, configured string) (made string, err error) {
	err = s.alone(ctx, func(ctx context.Context) error {
		secret := strings.TrimSpace(configured)
		if secret == "" && s.adminHash == "" {
			made = newSecret(AdminKey)
			secret = made
		}
		if secret == "" || hashOf(secret) == s.adminHash {
			return nil
		}
		return s.store(ctx, entry{serverTable, adminKeyEntry, hashOf(secret)})
	})
	return made, err
}

func (r *record) addKey(key Key) Key {
	key.ID, key.CreatedAt, key.Secret = newID(), now(), newSecret(key.Kind)
	stored := storedKey{Key: key, Hash: hashOf(key.Secret)}
	if key.Kind != CaptureKey {
		stored.Secret = ""
	}
	r.Keys = append(slices.Clip(r.Keys), stored)
	return key
}

func (r *record) keyIndex(keyID string) int {
	return slices.IndexFunc(r.Keys, func(key storedKey) bool { return key.ID == keyID && !key.expired() })
}

// newSecret names the kind, so that a key in the wrong place is seen for what it is.
func newSecret(kind Kind) string { return "gr_" + string(kind) + "_" + strings.ToLower(rand.Text()) }

func newID() string { return strings.ToLower(rand.Text()[:12]) }

// hashOf needs no salt or stretching, since a secret is 128 random bits.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
