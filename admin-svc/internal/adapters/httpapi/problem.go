package httpapi

import (
	"errors"
	"net/http"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/httpserve"
)

func newProblem(status int, detail text.Message) *api.Problem {
	return &api.Problem{Title: http.StatusText(status), Status: status, Detail: detail.Text, Coded: detail.Coded.View()}
}

// problemOf shows only what was written for the caller to read.
func problemOf(err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return newProblem(http.StatusInternalServerError,
			text.New("request-failed", "the request failed; the cause is in the server's log"))
	}
	problem := newProblem(httpserve.StatusOf(refusal.Kind), detailOf(refusal))
	for _, field := range refusal.Fields {
		problem.Errors = append(problem.Errors, api.FieldError{Path: field.Path, Cause: field.Cause, Coded: field.View()})
	}
	return problem
}

// detailOf returns all that a fault says, under a code. The fields have codes of their own in the problem's errors.
func detailOf(refusal *fault.Error) text.Message {
	switch {
	case refusal.Code != "":
		return text.Message{Text: refusal.Error(), Coded: refusal.Coded}
	case refusal.Message != "": // It is from a scheduler of 0.1.0.
		return text.New("request-refused", "%s", refusal.Error())
	case refusal.Kind == fault.Unavailable:
		return text.New("node-not-ready", "%s", refusal.Error())
	default:
		return text.New("invalid-fields", "%s", refusal.Error())
	}
}
