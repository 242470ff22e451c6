package reference

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxListedFields is the most fields of a body that a row lists. A larger body is shown by its schema's name.
const maxListedFields = 8

type openAPI struct {
	Paths      map[string]map[string]operation
	Components struct {
		Schemas map[string]struct{ Properties map[string]any }
	}
}

type operation struct {
	Summary     string
	Permission  string `json:"x-permission"`
	Parameters  []struct{ Name, In string }
	RequestBody body
	Responses   map[string]body
}

type body struct {
	Content map[string]struct {
		Schema struct {
			Ref string `json:"$ref"`
		}
	}
}

// schema returns the name of the body's schema, or "" if it has none.
func (b body) schema() string {
	_, name := path.Split(b.Content["application/json"].Schema.Ref)
	return name
}

// readRoutes returns the API's routes, keyed by their path under /api/v1.
func readRoutes(root string) (*table, error) {
	text, err := os.ReadFile(filepath.Join(root, "contracts/openapi.json"))
	if err != nil {
		return nil, err
	}
	var api openAPI
	if err := json.Unmarshal(text, &api); err != nil {
		return nil, fmt.Errorf("read contracts/openapi.json: %w", err)
	}
	routes := &table{head: "| Route | Permission | Purpose | Input | Reply |"}
	for _, full := range slices.Sorted(maps.Keys(api.Paths)) {
		short := strings.TrimPrefix(full, "/api/v1")
		for _, method := range []string{"get", "put", "patch", "post", "delete"} {
			op, exists := api.Paths[full][method]
			if !exists {
				continue
			}
			cells := []string{code(strings.ToUpper(method) + " " + short), op.Permission, escape(op.Summary), api.input(op), op.reply()}
			routes.rows = append(routes.rows, row{key: short, cells: cells})
		}
	}
	return routes, nil
}

func (api openAPI) input(op operation) string {
	var input []string
	bodySchema := op.RequestBody.schema()
	fields := slices.Sorted(maps.Keys(api.Components.Schemas[bodySchema].Properties))
	switch {
	case len(fields) > maxListedFields:
		input = append(input, bodySchema)
	case len(fields) > 0:
		input = append(input, "{"+strings.Join(fields, ", ")+"}")
	}
	paged := strings.HasPrefix(op.Responses["200"].schema(), "Page")
	for _, p := range op.Parameters {
		pagingParameter := paged && (p.Name == "limit" || p.Name == "after")
		if p.In == "query" && !pagingParameter {
			input = append(input, "?"+p.Name)
		}
	}
	return code(input...)
}

func (op operation) reply() string {
	if name := op.Responses["200"].schema(); name != "" {
		return code(name)
	}
	return slices.Sorted(maps.Keys(op.Responses))[0]
}
