package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// The exit codes. Scripts rely on them, and docs/cli.md lists them.
const (
	exitOK              = 0
	exitOther           = 1
	exitInvalid         = 2
	exitNotFound        = 3
	exitConflict        = 4
	exitNotAuthorised   = 5
	exitUnreachable     = 6
	exitExecutionFailed = 7
	exitFindings        = 8
	exitInterrupted     = 130
)

const checkAddress = "Check that --url or HOTARU_URL is the address of Hotaru's API."

// failure is an error with its exit code, and what to do next.
type failure struct {
	code   int
	err    error
	advice string
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// exitWith ends the run with a status of its own, and no message.
type exitWith int

func (e exitWith) Error() string { return fmt.Sprint("exit status ", int(e)) }

func invalid(format string, args ...any) error {
	return &failure{code: exitInvalid, err: fmt.Errorf(format, args...)}
}

// advise adds to the advice for err, if it has one of the exit codes.
func advise(err error, advice string, codes ...int) error {
	if err == nil {
		return nil
	}
	f := classify(err)
	for _, code := range codes {
		if f.code == code {
			return &failure{code: code, err: f.err, advice: strings.TrimSpace(f.advice + " " + advice)}
		}
	}
	return err
}

func classify(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		code, advice := classifyStatus(problem.Status)
		return &failure{code: code, err: err, advice: advice}
	}
	if _, ok := errors.AsType[jobfile.Mistakes](err); ok || fault.Is(err, fault.Invalid) {
		return &failure{code: exitInvalid, err: err}
	}
	return &failure{code: exitOther, err: err}
}

func classifyStatus(status int) (code int, advice string) {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return exitInvalid, ""
	case http.StatusNotFound:
		return exitNotFound, ""
	case http.StatusConflict, http.StatusPreconditionFailed:
		return exitConflict, ""
	case http.StatusUnauthorized:
		if tokenFromEnvironment() != "" {
			return exitNotAuthorised, "HOTARU_TOKEN was refused. Replace it, or unset it and run `hotaru login`."
		}
		return exitNotAuthorised, "Run `hotaru login`, or set HOTARU_TOKEN."
	case http.StatusForbidden:
		return exitNotAuthorised, "Ask an admin for access, or run `hotaru login` as another user."
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return exitUnreachable, "Try again shortly."
	}
	if status >= http.StatusInternalServerError {
		return exitOther, "The server's log has the cause."
	}
	return exitOther, checkAddress
}

// report prints err, if there is one, and returns the exit code.
func report(out *output, err error) int {
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exitWith](err); ok {
		return int(status)
	}
	f := classify(err)
	if mistakes, ok := errors.AsType[jobfile.Mistakes](f.err); ok {
		for _, mistake := range mistakes {
			out.note("%s", mistake)
		}
	} else {
		out.note("hotaru: %v", f.err)
	}
	if f.advice != "" {
		out.note("%s", f.advice)
	}
	return f.code
}
