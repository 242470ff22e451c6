package httpapi

import (
	"errors"
	"net/http"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/httpserve"
)

func newProblem(status int, detail string) *api.Problem {
	return &api.Problem{Title: http.StatusText(status), Status: status, Detail: detail}
}

// problemOf shows only what was written for the caller to read.
func problemOf(err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return newProblem(http.StatusInternalServerError, "the request failed; the cause is in the server's log")
	}
	problem := newProblem(httpserve.StatusOf(refusal.Kind), refusal.Error())
	for _, field := range refusal.Fields {
		problem.Errors = append(problem.Errors, api.FieldError{Path: field.Path, Cause: field.Cause, Coded: field.View()})
	}
	return problem
}
