package server_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/app/apptest"
)

const defaultSettings = `{"timezone":"UTC","allowed_hostnames":[],"path_rules":[],"disabled_tiers":[],"usage_retention_days":0}`

func TestSettingsChangeOnlyWhatIsSent(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	shop.Call("GET", "/settings", nil).Want(http.StatusOK, defaultSettings)

	const rules = `"path_rules":[{"pattern":"^/(\\w+)/\\d+","replacement":"/\\1/:id"}]`
	shop.Call("PATCH", "/settings", `{"timezone":"Asia/Kolkata","disabled_tiers":["cache"],`+rules+`}`).Want(http.StatusOK)
	shop.Call("PATCH", "/settings", `{"disabled_tiers":[],"usage_retention_days":400}`).Want(http.StatusOK)
	shop.Call("GET", "/settings", nil).Want(http.StatusOK,
		`{"timezone":"Asia/Kolkata","allowed_hostnames":[],`+rules+`,"disabled_tiers":[],"usage_retention_days":400}`)

	shop.Call("PATCH", "/settings", defaultSettings).Want(http.StatusOK, defaultSettings)
}

func TestBadSettingsAreNamedAndChangeNothing(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	refused := func(body, field string) {
		t.Helper()
		shop.Call("PATCH", "/settings", body).Want(http.StatusUnprocessableEntity, `"location":"body.`+field+`"`)
		shop.Call("GET", "/settings", nil).Want(http.StatusOK, defaultSettings)
	}
	refused(`{"timezone":""}`, "timezone")
	refused(`{"timezone":"Europe/Berlin","usage_retention_days":-1}`, "usage_retention_days")
	refused(`{"allowed_hostnames":["example.com","https://example.com"]}`, "allowed_hostnames[1]")
	refused(`{"allowed_hostnames":["example.com:8080"]}`, "allowed_hostnames[0]")
	refused(`{"allowed_hostnames":["*example.com"]}`, "allowed_hostnames[0]")
	refused(`{"path_rules":[{"pattern":"(","replacement":""}]}`, "path_rules[0].pattern")
	refused(`{"path_rules":[{"pattern":"","replacement":"x"}]}`, "path_rules[0].pattern")
	refused(`{"path_rules":[{"pattern":"(a)","replacement":"\\2"}]}`, "path_rules[0].replacement")
	refused(`{"path_rules":[{"pattern":"a","replacement":"b\\"}]}`, "path_rules[0].replacement")
	refused(`{"disabled_tiers":["full_join"]}`, "disabled_tiers[0]")
	refused(`{"salt":"x"}`, "salt")
}
