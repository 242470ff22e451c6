package api

import "cmp"

// ProblemContentType is the media type of a Problem.
const ProblemContentType = "application/problem+json"

// Problem is the body of every error, as in RFC 9457. Its type is always
// about:blank, so the status says what kind of error it is.
type Problem struct {
	Title  string `json:"title" doc:"The name of the status."`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"The cause, with each field that is wrong."`
	// Coded is for Detail.
	Coded
	Errors []FieldError `json:"errors,omitempty" doc:"The fields of detail, one by one. At most 100."`
}

// FieldError is one thing wrong with a request.
type FieldError struct {
	Path  string `json:"path" doc:"A place in the body, such as jobs[2].schedule.zone, or the name of a parameter."`
	Cause string `json:"cause"`
	// Coded is for Cause.
	Coded
}

func (p *Problem) Error() string { return cmp.Or(p.Detail, p.Title) }
