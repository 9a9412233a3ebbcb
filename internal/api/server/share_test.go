package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// sharedShop holds the word "private" wherever a share link might come across it.
func sharedShop(t *testing.T) (*apptest.Server, *apptest.Project) {
	t.Helper()
	s := apptest.New(t)
	shop := s.NewProject("shop")
	shop.Call("POST", "/events", `[
		{"event":"$pageview","distinct_id":"u1","properties":{"$current_url":"https://shop.example/a?token=private","plan":"pro",
			"$referrer":"https://me:private@mail.example/read?token=private#private","$user_id":"private","$set":{"email":"private@example.com"}}},
		{"event":"$pageview","distinct_id":"u1","properties":{"$current_url":"https://shop.example/b","$prev_pageview_pathname":"/#/a"}},
		{"event":"$autocapture","distinct_id":"u1","properties":{"$current_url":"https://shop.example/b?token=private","$event_type":"click",
			"$external_click_url":"https://me:private@files.example/get?signature=private",
			"$elements_chain":"a.button:href=\"/reset?token=private\"text=\"private@example.com\";div:attr__id=\"private\""}},
		{"event":"signup","distinct_id":"u1","properties":{"email":"private@example.com"}}]`).Want(http.StatusOK, `"accepted":4`)
	return s, shop
}

// askShared asks a tile directly and in a batch, and fails on a private value.
func askShared(t *testing.T, s *apptest.Server, link, tile, query string, status int, fragments ...string) {
	t.Helper()
	direct := s.Call(link, "POST", "/v1/projects/shop/web/"+tile, query).Want(status, fragments...)
	batched := s.Call(link, "POST", "/v1/projects/shop/batch", `[{"route":"/web/`+tile+`","query":`+query+`}]`).Want(http.StatusOK, fragments...)
	if strings.Contains(direct.Body+batched.Body, "private") {
		t.Errorf("%s %s leaks: %s", tile, query, direct.Body)
	}
}

func TestAShareLinkReachesOnlyTheNamedProperties(t *testing.T) {
	s, shop := sharedShop(t)
	var link createdKey
	shop.Call("POST", "/shares", `{"name":"Investors","properties":["plan","plan"]}`).Want(http.StatusCreated, `"properties":["plan"]`).Decode(&link)
	bare := shop.ShareLink()
	shop.Call("GET", "/shares", nil).Want(http.StatusOK, `"properties":["plan"]`, `"properties":[]`)
	s.Call(link.Key, "GET", "/v1/me", nil).Want(http.StatusOK, `"properties":["plan"]`)
	s.Call(bare, "GET", "/v1/me", nil).Want(http.StatusOK, `"properties":[]`)
	shop.Call("POST", "/shares", `{"name":"x","properties":[""]}`).Want(http.StatusUnprocessableEntity, "properties[0]: ")

	askShared(t, s, link.Key, "breakdown", `{"by":"property:plan"}`, http.StatusOK, `"value":"pro"`)
	askShared(t, s, link.Key, "overview", `{"filters":[{"field":"property:plan","op":"is","values":["pro"]}]}`, http.StatusOK, `"views":1`)
	askShared(t, s, bare, "breakdown", `{"by":"property:plan"}`, http.StatusForbidden, "not given the property")
	for _, property := range []string{"$set", "$user_id", "$current_url", "$referrer", "$elements_chain", "Plan"} {
		askShared(t, s, link.Key, "breakdown", `{"by":"property:`+property+`"}`, http.StatusForbidden, property)
		filter := `{"field":"property:` + property + `","op":"not_set"}`
		for _, tile := range []string{"overview", "timeseries", "goals", "vitals", "frustration", "external_clicks", "clicks", "realtime"} {
			askShared(t, s, link.Key, tile, `{"filters":[`+filter+`]}`, http.StatusForbidden, property)
		}
		askShared(t, s, link.Key, "overview", `{"filters":[{"any":[{"field":"page","op":"is_set"},{"any":[`+filter+`]}]}]}`, http.StatusForbidden, property)
	}
}

func TestAShareLinkSeesURLsWithoutTheirTokens(t *testing.T) {
	s, shop := sharedShop(t)
	// Earlier releases stored a referrer as it was sent.
	if err := s.DB.Exec(t.Context(), clickhouse.Statement{Settings: clickhouse.WholeMutation(), SQL: `ALTER TABLE events UPDATE
		previous_page = 'https://me:private@mail.example/read?token=private#private', referring_url = 'https://me:private@mail.example/read'
		WHERE referring_url != ''`}); err != nil {
		t.Fatal(err)
	}
	bare := shop.ShareLink()
	var whole createdKey
	shop.Call("POST", "/shares", `{"name":"Team","properties":["$referrer","$external_click_url","$elements_chain"]}`).Decode(&whole)
	for _, c := range []struct{ tile, query, value string }{
		{"breakdown", `{"by":"previous_page"}`, "https://mail.example/read"},
		{"breakdown", `{"by":"previous_page"}`, "/#/a"},
		{"breakdown", `{"by":"referring_url"}`, "https://mail.example/read"},
		{"breakdown", `{"by":"exit_click"}`, "https://files.example/get"},
		{"external_clicks", `{}`, "https://files.example/get"},
		{"external_clicks", `{"keep_query":true,"compare":"previous"}`, "https://files.example/get"},
		{"clicks", `{"url":"https://shop.example/b"}`, "a.button:"},
	} {
		// This also leaves the whole answer in the cache.
		s.Call(whole.Key, "POST", shop.Path+"/web/"+c.tile, c.query).Want(http.StatusOK, "private")
		askShared(t, s, bare, c.tile, c.query, http.StatusOK, `"value":"`+c.value+`"`)
	}
	for field, shown := range map[string]string{"previous_page": "https://mail.example/read", "exit_click": "https://files.example/get"} {
		guess := `{"filters":[{"any":[{"field":"page","op":"is","values":["/none"]},{"field":"` + field + `","op":"contains","values":["=priv"]}]}]}`
		s.Call(whole.Key, "POST", shop.Path+"/web/overview", guess).Want(http.StatusOK, `"visitors":1`)
		askShared(t, s, bare, "overview", guess, http.StatusOK, `"visitors":0`)
		askShared(t, s, bare, "overview", `{"filters":[{"field":"`+field+`","op":"is","values":["`+shown+`"]}]}`, http.StatusOK, `"visitors":1`)
	}
}

func TestAShareLinkCountsAGoalWithoutSeeingItsFilters(t *testing.T) {
	s, shop := sharedShop(t)
	link := shop.ShareLink()
	var goal struct{ ID string }
	shop.Call("POST", "/goals", `{"name":"Met","event":"signup","filters":[{"field":"property:email","op":"is","values":["private@example.com"]}]}`).Decode(&goal)
	shop.Call("POST", "/goals", `{"name":"Unmet","event":"signup","filters":[{"field":"property:email","op":"is","values":["private"]}]}`)
	for _, route := range []string{"/goals", "/goals/" + goal.ID} {
		if body := s.Call(link, "GET", shop.Path+route, nil).Want(http.StatusOK, `"name":"Met"`).Body; strings.Contains(body, "email") {
			t.Errorf("%s leaks: %s", route, body)
		}
		shop.Call("GET", route, nil).Want(http.StatusOK, "private@example.com")
	}
	askShared(t, s, link, "goals", `{}`, http.StatusOK, `"name":"Met","conversions":1`, `"name":"Unmet","conversions":0`)
	askShared(t, s, link, "overview", `{"goal":"Met"}`, http.StatusOK, `"conversions":1`)
	askShared(t, s, link, "overview", `{"goal":"Met","filters":[{"field":"property:email","op":"is_set"}]}`, http.StatusForbidden, "email")
}
