package httpapi

import (
	"math"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

const (
	idempotencyKey = "Idempotency-Key"
	dateTime       = "date-time"
)

func stringParam(name, description string) *huma.Param {
	return &huma.Param{Name: name, In: "query", Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

func stateFilter() *huma.Param {
	param := stringParam("state", "Only executions in this state.")
	param.Schema.Enum = []any{api.Waiting, api.Dispatched, api.Running, api.Stopping, api.Succeeded, api.Failed, api.Cancelled, api.Skipped}
	return param
}

func labelFilter() *huma.Param {
	param := stringParam("label", "Only jobs with this label, as name=value. It can be repeated.")
	param.Schema, param.Explode = &huma.Schema{Type: huma.TypeArray, Items: param.Schema}, new(true)
	return param
}

func boolParam(name, description string) *huma.Param {
	param := stringParam(name, description)
	param.Schema.Type = huma.TypeBoolean
	return param
}

func timeParam(name, description string) *huma.Param {
	param := stringParam(name, description)
	param.Schema.Format = dateTime
	return param
}

func integerParam(name, description string, minimum, maximum float64) *huma.Param {
	param := stringParam(name, description)
	param.Schema = &huma.Schema{Type: huma.TypeInteger, Minimum: &minimum, Maximum: &maximum}
	return param
}

func required(param *huma.Param) *huma.Param {
	param.Required = true
	return param
}

func tokenOwnerParam() *huma.Param {
	return stringParam("user", "Whose tokens. Default: the caller's. Another's take an admin of all groups.")
}

// withReason returns the parameters of a change that has no place for a reason in its body.
func withReason(others ...*huma.Param) []*huma.Param {
	return append(others, stringParam("reason", "For the audit log."))
}

// withPaging returns the parameters of a list that has these filters.
func withPaging(filters ...*huma.Param) []*huma.Param {
	return append(filters, limitParam(), stringParam("after", "The next of the page before."))
}

func limitParam() *huma.Param {
	limit := integerParam("limit", "The most items in the page.", 1, control.MaxPageSize)
	limit.Schema.Default = control.DefaultPageSize
	return limit
}

func logPositionParams() []*huma.Param {
	return []*huma.Param{integerParam("after", "The next of the reply before.", 0, math.MaxInt32)}
}

func idempotencyParams() []*huma.Param {
	return []*huma.Param{{
		Name: idempotencyKey, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "A repeat by the same user, for the same job and within a day, gets the first outcome and starts nothing.",
	}}
}
