package server

import "github.com/danielgtaylor/huma/v2"

var Enums = enums

// Document is what /v1/openapi.json serves. Declaring the routes takes no database.
func Document() *huma.OpenAPI { return New(Services{Version: "dev"}).api.OpenAPI() }
