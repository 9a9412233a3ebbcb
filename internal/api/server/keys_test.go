package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

type createdKey struct{ ID, Key, Path string }

func TestKeysAreShownOnceAndRevokedAtOnce(t *testing.T) {
	s := apptest.New(t)
	shop, blog := s.NewProject("shop"), s.NewProject("blog")
	var key createdKey
	shop.Call("POST", "/keys", `{"kind":"read","name":"billing job"}`).Want(http.StatusCreated).Decode(&key)
	s.Call(key.Key, "GET", shop.Path, nil).Want(http.StatusOK)

	listed := shop.Call("GET", "/keys", nil).Want(http.StatusOK, "billing job", shop.Keys.Capture).Body
	if strings.Count(listed, "gr_") != 1 || strings.Contains(listed, "hash") {
		t.Errorf("the list shows more than the capture key: %s", listed)
	}

	blog.Call("DELETE", "/keys/"+key.ID, nil).Want(http.StatusNotFound)
	shop.Call("DELETE", "/shares/"+key.ID, nil).Want(http.StatusNotFound)
	shop.Call("DELETE", "/keys/"+key.ID, nil).Want(http.StatusNoContent)
	s.Call(key.Key, "GET", shop.Path, nil).Want(http.StatusUnauthorized, "revoked")
	s.Call(shop.Keys.Read, "GET", shop.Path, nil).Want(http.StatusOK)

	shop.Call("POST", "/keys", `{"kind":"admin","name":"x"}`).Want(http.StatusUnprocessableEntity, "kind: ")
	shop.Call("POST", "/keys", `{"kind":"read","name":" "}`).Want(http.StatusUnprocessableEntity, "name: ")
}

func TestRotatingAKey(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	var first, second, third createdKey
	shop.Call("POST", "/keys", `{"kind":"read","name":"billing job"}`).Decode(&first)
	works := func(key createdKey, status int) { t.Helper(); s.Call(key.Key, "GET", shop.Path, nil).Want(status) }

	shop.Call("POST", "/keys/"+first.ID+"/rotate", `{"overlap":3600}`).Want(http.StatusCreated, `"kind":"read"`, "billing job").Decode(&second)
	works(first, http.StatusOK)
	works(second, http.StatusOK)
	shop.Call("GET", "/keys", nil).Want(http.StatusOK, "expires_at")
	shop.Call("POST", "/keys/"+first.ID+"/rotate", `{"overlap":7200}`).Want(http.StatusUnprocessableEntity, "rotated already")

	shop.Call("POST", "/keys/"+second.ID+"/rotate", `{"overlap":0}`).Decode(&third)
	works(second, http.StatusUnauthorized)
	works(third, http.StatusOK)
	shop.Call("POST", "/keys/"+third.ID+"/rotate", `{"overlap":-1}`).Want(http.StatusUnprocessableEntity, "overlap: ")
	s.NewProject("blog").Call("POST", "/keys/"+third.ID+"/rotate", `{"overlap":0}`).Want(http.StatusNotFound)
}

func TestShareLinks(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	var link createdKey
	shop.Call("POST", "/shares", `{"name":"Investors"}`).Want(http.StatusCreated).Decode(&link)
	if want := "/?project=shop#key=" + link.Key; link.Path != want {
		t.Errorf("path is %q, want %q", link.Path, want)
	}
	s.Call(link.Key, "GET", shop.Path, nil).Want(http.StatusOK)
	if listed := shop.Call("GET", "/shares", nil).Want(http.StatusOK, "Investors").Body; strings.Contains(listed, "gr_") {
		t.Errorf("the list shows a secret: %s", listed)
	}
	if listed := shop.Call("GET", "/keys", nil).Body; strings.Contains(listed, "Investors") {
		t.Errorf("the link is listed as a key: %s", listed)
	}
	shop.Call("DELETE", "/shares/"+link.ID, nil).Want(http.StatusNoContent)
	s.Call(link.Key, "GET", shop.Path, nil).Want(http.StatusUnauthorized)
}

func TestMintingTokens(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	var minted struct {
		ExpiresAt time.Time `json:"expires_at"`
	}
	before := time.Now().Truncate(time.Second)
	shop.Call("POST", "/tokens", `{"tenant":"acme","expires_in":600}`).Decode(&minted)
	if issued := minted.ExpiresAt.Add(-10 * time.Minute); issued.Before(before) || issued.After(time.Now()) {
		t.Errorf("a ten-minute token made at %v expires at %v", before, minted.ExpiresAt)
	}
	shop.Call("POST", "/tokens", `{"tenant":""}`).Want(http.StatusUnprocessableEntity, "tenant: ")
	for _, seconds := range []string{"0", "-5", "86401", "99999999999999"} {
		shop.Call("POST", "/tokens", `{"tenant":"acme","expires_in":`+seconds+`}`).Want(http.StatusUnprocessableEntity, "expires_in")
	}
}

func TestAShareLinkReadsTheWebButCannotSteer(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	link := shop.ShareLink()
	overview := func(query string) apptest.Reply { return s.Call(link, "POST", shop.Path+"/web/overview", query) }
	batched := func(query string) apptest.Reply {
		return s.Call(link, "POST", shop.Path+"/batch", `[{"route":"/web/overview","query":`+query+`}]`)
	}
	overview(`{"range":"7d"}`).Want(http.StatusOK, `"visitors":0`)
	batched(`{"range":"7d"}`).Want(http.StatusOK, `"visitors":0`)
	for field, value := range map[string]string{"explain": `true`, "tier": `"full_join"`, "warm": `true`} {
		query := `{"range":"7d","` + field + `":` + value + `}`
		overview(query).Want(http.StatusForbidden, field+": ")
		batched(query).Want(http.StatusOK, `"status":403`, field+": ")
	}
	batched(`{"range":"7d","timezone":"Mars/Olympus"}`).Want(http.StatusOK, `"detail":"timezone: `)
}
