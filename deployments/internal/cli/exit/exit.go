// Package exit gives each error of a command its exit code, and advice on what to do next.
package exit

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/credentials"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// The exit codes. Scripts rely on them, and docs/reference/cli.md lists them.
const (
	OK              = 0
	Other           = 1
	Invalid         = 2
	NotFound        = 3
	Conflict        = 4
	NotAuthorised   = 5
	Unreachable     = 6
	ExecutionFailed = 7
	Findings        = 8
	// CannotRun and NoCommand are for a command that `hotaru lock` could not start, as in a shell.
	CannotRun   = 126
	NoCommand   = 127
	Interrupted = 130
)

// CheckAddress is the advice for an answer that does not look like Hotaru's.
const CheckAddress = "Check that --url or HOTARU_URL is the address of Hotaru's API."

// Error is an error with its exit code, and what to do next.
type Error struct {
	Code   int
	Err    error
	Advice string
}

func (f *Error) Error() string { return f.Err.Error() }
func (f *Error) Unwrap() error { return f.Err }

// Status is an error that ends the run with that exit code, and prints no message.
type Status int

func (e Status) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Invalidf returns an error with the code Invalid.
func Invalidf(format string, args ...any) error {
	return &Error{Code: Invalid, Err: fmt.Errorf(format, args...)}
}

// Advise adds to the advice for err, if it has one of the exit codes.
func Advise(err error, advice string, codes ...int) error {
	if err == nil {
		return nil
	}
	f := Classify(err)
	for _, code := range codes {
		if f.Code == code {
			return &Error{Code: code, Err: f.Err, Advice: strings.TrimSpace(f.Advice + " " + advice)}
		}
	}
	return err
}

// Classify returns the exit code and the advice for err, which must not be nil.
func Classify(err error) *Error {
	if f, ok := errors.AsType[*Error](err); ok {
		return f
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		code, advice := classifyStatus(problem.Status)
		return &Error{Code: code, Err: err, Advice: advice}
	}
	if _, ok := errors.AsType[jobfile.Mistakes](err); ok || fault.Is(err, fault.Invalid) {
		return &Error{Code: Invalid, Err: err}
	}
	return &Error{Code: Other, Err: err}
}

func classifyStatus(status int) (code int, advice string) {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return Invalid, ""
	case http.StatusNotFound:
		return NotFound, ""
	case http.StatusConflict, http.StatusPreconditionFailed:
		return Conflict, ""
	case http.StatusUnauthorized:
		if credentials.FromEnvironment() != "" {
			return NotAuthorised, "HOTARU_TOKEN was refused. Replace it, or unset it and run `hotaru login`."
		}
		return NotAuthorised, "Run `hotaru login`, or set HOTARU_TOKEN."
	case http.StatusForbidden:
		return NotAuthorised, "Ask an admin for access, or run `hotaru login` as another user."
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return Unreachable, "Try again shortly."
	}
	if status >= http.StatusInternalServerError {
		return Other, "The server's log has the cause."
	}
	return Other, CheckAddress
}
