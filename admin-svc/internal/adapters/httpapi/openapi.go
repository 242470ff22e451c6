package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

//go:generate go run ../../genopenapi ../../../../contracts/openapi.json

const securityScheme = "token"

// No list in a reply is null.
func init() { huma.DefaultArrayNullable = false }

// OpenAPI returns the document that describes the route table.
func OpenAPI() ([]byte, error) {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Hotaru", Version: "1", Description: "The JSON API of the Hotaru job scheduler."},
		Components: &huma.Components{
			Schemas: schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{
				securityScheme: {Type: "http", Scheme: "bearer", Description: "A login's JWT, or a personal token."},
			},
		},
	}
	for _, r := range new(server).routes() {
		document.AddOperation(r.describe(schemas))
	}
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encode the OpenAPI document: %w", err)
	}
	return append(encoded, '\n'), nil
}

func (r route) describe(schemas huma.Registry) *huma.Operation {
	content := func(contentType string, of reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{contentType: {Schema: schemas.Schema(of, true, "")}}
	}
	op := &huma.Operation{
		OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary,
		Extensions: map[string]any{"x-permission": r.permission},
		Responses: map[string]*huma.Response{
			"default": {Description: "A refusal or failure.", Content: content(api.ProblemContentType, reflect.TypeFor[api.Problem]())},
		},
	}
	if r.permission != public {
		op.Security = []map[string][]string{{securityScheme: {}}}
	}
	if strings.Contains(r.path, "{id}") {
		op.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	op.Parameters = append(op.Parameters, r.params...)
	if r.body != nil {
		op.RequestBody = &huma.RequestBody{
			Description: "At most " + formatSize(cmp.Or(r.maxBody, defaultMaxBody)) + ".",
			Required:    !r.optionalBody,
			Content:     content(jsonContentType, r.body),
		}
	}
	if r.reply == nil {
		op.Responses["204"] = &huma.Response{Description: "Done."}
		return op
	}
	op.Responses["200"] = &huma.Response{Description: "Done.", Content: content(jsonContentType, r.reply)}
	if r.creates {
		op.Responses["201"] = &huma.Response{Description: "Created.", Content: content(jsonContentType, r.reply)}
	}
	return op
}

// schemaName tells a job's document from the job that has it.
func schemaName(t reflect.Type, hint string) string {
	if t == reflect.TypeFor[spec.Job]() {
		return "JobDocument"
	}
	return huma.DefaultSchemaNamer(t, hint)
}
