package server_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestAnEmptyNameDoesNotMeanAll(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	shop.Call(http.MethodPost, "/usage/query", `{"metric":"calls","tenant":""}`).Want(http.StatusUnprocessableEntity, "tenant: ")
	shop.Call(http.MethodPost, "/usage/purge", `{"tenant":"acme","metric":""}`).Want(http.StatusUnprocessableEntity, "metric: ")
}
