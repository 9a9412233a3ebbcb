package server

import (
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/api/explore"
	"github.com/griddlehq/griddle/internal/api/lookup"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/store/profile"
)

// describeReplies adds to the OpenAPI document what huma cannot tell from the Go types of the replies.
// Requests are checked against their schemas, so nothing here may change which of them pass.
func (s *Server) describeReplies() {
	document := s.api.OpenAPI()
	registry := document.Components.Schemas
	checked := requestSchemas(document)
	for name, schema := range registry.Map() {
		omitNullArrays(schema)
		if !checked[schema] {
			describeFields(registry.TypeFromRef(schemaPrefix+name), schema)
		}
	}
	for t, values := range enums {
		registry.Map()[schemaName(t, "")] = &huma.Schema{Type: huma.TypeString, Enum: values}
	}

	propertiesOf[ladder.Meta](registry)["tier"] = &huma.Schema{
		Description: "The tier that served. A tenant's token is told only auto.",
		AnyOf:       []*huma.Schema{propertiesOf[ladder.Meta](registry)["tier"], {Type: huma.TypeString, Const: "auto"}},
	}
	propertiesOf[lookup.Event](registry)["properties"] = &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
	propertiesOf[profile.Profile](registry)["properties"] = &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
	describeQueryValues(registry)
	s.describeBatch(document)
}

func propertiesOf[T any](registry huma.Registry) map[string]*huma.Schema {
	return registry.Schema(reflect.TypeFor[T](), false, "").Properties
}

// requestSchemas finds the schemas that some request's body is checked against.
func requestSchemas(document *huma.OpenAPI) map[*huma.Schema]bool {
	found := map[*huma.Schema]bool{}
	var visit func(*huma.Schema)
	visit = func(schema *huma.Schema) {
		if schema == nil || found[schema] {
			return
		}
		found[schema] = true
		values, _ := schema.AdditionalProperties.(*huma.Schema)
		visit(values)
		visit(schema.Items)
		visit(document.Components.Schemas.SchemaFromRef(schema.Ref))
		for _, property := range schema.Properties {
			visit(property)
		}
	}
	for _, path := range document.Paths {
		for _, operation := range []*huma.Operation{path.Post, path.Put, path.Patch} {
			if operation != nil && operation.RequestBody != nil {
				for _, content := range operation.RequestBody.Content {
					visit(content.Schema)
				}
			}
		}
	}
	return found
}

// omitNullArrays says that an optional array is left out and never null. A request
// may still send null, which huma accepts for anything optional.
func omitNullArrays(object *huma.Schema) {
	for name, property := range object.Properties {
		if property.Type == huma.TypeArray && !slices.Contains(object.Required, name) {
			property.Nullable = false
		}
	}
}

// describeFields refers a struct's fields to their enums, and makes those of an embedded pointer optional.
func describeFields(t reflect.Type, object *huma.Schema) {
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := object.Properties[name]
		if property == nil {
			continue
		}
		if enums[field.Type] != nil {
			object.Properties[name] = &huma.Schema{Ref: schemaPrefix + schemaName(field.Type, ""), Description: property.Description}
		}
		if outer := field.Index[:len(field.Index)-1]; len(outer) > 0 && t.FieldByIndex(outer).Type.Kind() == reflect.Pointer {
			object.Required = slices.DeleteFunc(object.Required, func(required string) bool { return required == name })
		}
	}
	object.PrecomputeMessages()
}

// describeQueryValues describes explore.Value, which to huma is any JSON.
func describeQueryValues(registry huma.Registry) {
	const name = "ExploreValue"
	registry.Map()[name] = &huma.Schema{
		AnyOf: []*huma.Schema{decimal(0).Schema(registry), {Type: huma.TypeString}, {Type: huma.TypeBoolean}, {Type: huma.TypeNull}},
	}
	node := propertiesOf[explore.Node](registry)
	node["key"].Ref = schemaPrefix + name
	for _, values := range []string{"measures", "total", "others"} {
		node[values].AdditionalProperties = &huma.Schema{Ref: schemaPrefix + name}
	}
}

// describeBatch says that each reply in a batch is that of a query route, or a failure.
func (s *Server) describeBatch(document *huma.OpenAPI) {
	replyOf := func(path string) *huma.Schema {
		return document.Paths[projectPath+path].Post.Responses["200"].Content["application/json"].Schema
	}
	replies := []*huma.Schema{document.Components.Schemas.Schema(reflect.TypeFor[batchFailure](), true, "")}
	for path := range s.reads {
		replies = append(replies, replyOf(path))
	}
	slices.SortFunc(replies, func(a, b *huma.Schema) int { return strings.Compare(a.Ref, b.Ref) })
	batch := replyOf("/batch")
	batch.Nullable = false
	batch.Items = &huma.Schema{AnyOf: slices.CompactFunc(replies, func(a, b *huma.Schema) bool { return a.Ref == b.Ref })}
}
