package server_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestGoalLifeCycle(t *testing.T) {
	s := apptest.New(t)
	shop, blog := s.NewProject("shop"), s.NewProject("blog")
	shop.Call("GET", "/goals", nil).Want(http.StatusOK, `{"data":[]}`)
	var goal struct{ ID string }
	shop.Call("POST", "/goals", `{"name":"Big order","event":"purchase","filters":[
		{"any":[{"field":"property:total","op":"gte","values":[100]},{"field":"property:gift","op":"is","values":[true]}]}]}`).
		Want(http.StatusCreated).Decode(&goal)
	path := "/goals/" + goal.ID
	shop.Call("POST", "/goals", `{"name":"Read","page":"/blog/*"}`).Want(http.StatusCreated)

	read := shop.Call("GET", path, nil).Want(http.StatusOK, `"values":["100"]`).Body
	shop.Call("PUT", path, read).Want(http.StatusOK, read)
	shop.Call("PUT", path, `{"id":"other","name":"Order","event":"purchase"}`).Want(http.StatusUnprocessableEntity, "id: ")
	shop.Call("PUT", path, `{"name":"Read","event":"purchase"}`).Want(http.StatusConflict)
	shop.Call("GET", path, nil).Want(http.StatusOK, read)
	shop.Call("PUT", path, `{"name":"Order","event":"purchase"}`).Want(http.StatusOK)
	shop.Call("GET", "/goals", nil).Want(http.StatusOK, `[{"id":"`+goal.ID+`","name":"Order","event":"purchase"},`, `"Read"`)

	blog.Call("DELETE", path, nil).Want(http.StatusNotFound)
	shop.Call("DELETE", path, nil).Want(http.StatusNoContent)
	shop.Call("GET", path, nil).Want(http.StatusNotFound)
	shop.Call("PUT", path, read).Want(http.StatusNotFound)
}

func TestBadGoalsAreNamedAndNotStored(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	refused := func(body, field string) {
		t.Helper()
		shop.Call("POST", "/goals", body).Want(http.StatusUnprocessableEntity, `"location":"body.`+field+`"`)
	}
	filtered := func(filter string) string { return `{"name":"Paid","event":"purchase","filters":[` + filter + `]}` }
	refused(`{"name":"","event":"purchase"}`, "name")
	refused(`{"name":"Paid"}`, "event")
	refused(`{"name":"Paid","page":"https://shop.example/thanks"}`, "page")
	refused(`{"name":"Paid","page":"/thanks?paid=1"}`, "page")
	refused(filtered(`{"field":"colour","op":"is","values":["red"]}`), "filters[0].field")
	refused(filtered(`{"field":"entry_page","op":"is","values":["/"]}`), "filters[0].field")
	refused(filtered(`{"field":"page","op":"matches","values":["("]}`), "filters[0].values[0]")
	refused(filtered(`{"field":"page","op":"is","values":[{}]}`), "filters[0].values[0]")
	shop.Call("GET", "/goals", nil).Want(http.StatusOK, `{"data":[]}`)
}
