package server_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestCurrentKey(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	var second struct{ ID, Key string }
	shop.Call("POST", "/keys", `{"kind":"secret","name":"second"}`).Decode(&second)
	s.Call(second.Key, "GET", shop.Path+"/keys/current", nil).Want(http.StatusOK, `"id":"`+second.ID+`"`)
	shop.Call("GET", "/keys/current", nil).Want(http.StatusOK, `"kind":"secret","name":"default"`)
	s.Call(s.AdminKey, "GET", shop.Path+"/keys/current", nil).Want(http.StatusNotFound)
}
