package project

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func (f *fixture) mint(minter Caller, tenant string) string {
	f.t.Helper()
	token, _, err := f.MintToken(minter, tenant, time.Hour)
	f.check(err)
	return token
}

func TestATokenLastsItsLifetime(t *testing.T) {
	f := newFixture(t)
	synctest.Test(t, func(t *testing.T) {
		token := f.mint(f.wantKind(f.keys[SecretKey], SecretKey), "acme")
		time.Sleep(time.Hour - time.Second)
		if caller := f.wantKind(token, TenantToken); caller.Tenant != "acme" || caller.Project.ID != f.shop.ID || caller.Can(Read) {
			t.Errorf("the caller is %+v", caller)
		}
		time.Sleep(time.Second)
		f.wantRefused(token, ErrTokenExpired)
	})
}

func TestATokenEndsWithItsKeyOrProject(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	secret := f.wantKind(f.keys[SecretKey], SecretKey)
	bySecret, byAdmin := f.mint(secret, "acme"), f.mint(Caller{Kind: AdminKey, Project: f.shop}, "acme")
	f.restart()
	f.wantKind(bySecret, TenantToken)

	f.check(f.RevokeKey(ctx, f.shop.ID, secret.KeyID))
	f.wantRefused(bySecret, ErrUnknownKey)
	f.wantKind(byAdmin, TenantToken)

	f.check(f.Delete(ctx, f.shop.ID, nil))
	f.wantRefused(byAdmin, ErrUnknownKey)
	_, _, err := f.Create(ctx, "shop", "")
	f.check(err)
	f.wantRefused(byAdmin, ErrUnknownKey)
}

func TestAnEditedTokenIsRefused(t *testing.T) {
	f := newFixture(t)
	secret := f.wantKind(f.keys[SecretKey], SecretKey)
	own, other := strings.Split(f.mint(secret, "acme"), "."), strings.Split(f.mint(secret, "rival"), ".")
	f.wantRefused(own[0]+"."+other[1]+"."+own[2], ErrUnknownKey)
	f.wantRefused(own[0]+"."+own[1]+".", ErrUnknownKey)
	const algorithmNone = "eyJhbGciOiJub25lIn0"
	f.wantRefused(algorithmNone+"."+own[1]+".", ErrUnknownKey)
}
