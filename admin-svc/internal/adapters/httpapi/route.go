package httpapi

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
)

// A route that needs no role has to say so: leaving the permission empty is refused.
const (
	// public needs no token.
	public identity.Permission = "public"
	// anyUser needs a token, and concerns only its user.
	anyUser identity.Permission = "user"
)

// none is the body of a request or reply that has no body.
type none struct{}

// operation describes a route, for the router and the OpenAPI document alike.
type operation struct {
	id, method, path, summary string
	// action names in the audit log the refusal of a request that reaches no use case. The default is id.
	action string
	// readOnly marks a route that changes nothing, though it is no GET.
	readOnly bool
	// params are those in the query and the headers. Any other in the query is refused.
	params       []*huma.Param
	optionalBody bool
	// maxBody is in bytes. Zero means defaultMaxBody.
	maxBody int64
	// creates marks a route that answers 201 when it has made a job.
	creates bool
}

// route is one row of the route table.
type route struct {
	operation
	// permission must be held in some group. The use case checks the group in question.
	permission  identity.Permission
	body, reply reflect.Type
	// bind reads the body.
	bind func(request) (call, error)
}

// call is a use case with its arguments. It audits its own refusals.
type call func(context.Context) (any, error)

// newRoute ties an operation to its permission, and takes the types of its
// bodies from answer, so the document cannot differ from what is served.
func newRoute[Body, Reply any](
	permission identity.Permission, op operation, handle func(context.Context, request, Body) (Reply, error),
) route {
	if permission == "" {
		panic("httpapi: route " + op.id + " declares no permission")
	}
	r := route{operation: op, permission: permission, body: bodyType[Body](), reply: bodyType[Reply]()}
	r.bind = func(in request) (call, error) {
		var body Body
		if r.body != nil {
			if err := in.readBody(op, &body); err != nil {
				return nil, err
			}
		}
		return func(ctx context.Context) (any, error) { return handle(ctx, in, body) }, nil
	}
	return r
}

// bodyType returns nil for none.
func bodyType[T any]() reflect.Type {
	if t := reflect.TypeFor[T](); t != reflect.TypeFor[none]() {
		return t
	}
	return nil
}
