package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestFaultReadsAsItsMessageAndFields(t *testing.T) {
	fields := []fault.Field{{Path: "id", Cause: "is required"}, {Path: "retry.factor", Cause: "is too low"}}
	for want, err := range map[string]error{
		`there is no job "a"`:                       fault.New(fault.NotFound, "test", "there is no job %q", "a"),
		"id: is required; retry.factor: is too low": &fault.Error{Fields: fields},
		"nothing was saved; id: is required":        &fault.Error{Message: "nothing was saved", Fields: fields[:1]},
	} {
		if got := err.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestKindIsFoundThroughWrapping(t *testing.T) {
	for err, want := range map[error]bool{
		fault.New(fault.Conflict, "test", "busy"):                            true,
		fmt.Errorf("trigger: %w", fault.New(fault.Conflict, "test", "busy")): true,
		fault.New(fault.Invalid, "test", "busy"):                             false,
		errors.New("conflict"):                                               false,
		nil:                                                                  false,
	} {
		if got := fault.Is(err, fault.Conflict); got != want {
			t.Errorf("Is(%v, Conflict) = %t", err, got)
		}
	}
}

func TestNestedErrorIsPlacedUnderItsPath(t *testing.T) {
	at := func(path string) error {
		return &fault.Error{Kind: fault.Invalid, Fields: []fault.Field{{Path: path, Cause: "100% wrong"}}}
	}
	for _, c := range []struct {
		path string
		err  error
		want string
	}{
		{"jobs[2]", at("schedule.zone"), "jobs[2].schedule.zone"},
		{"jobs[2]", fmt.Errorf("compile: %w", at("id")), "jobs[2].id"},
		{"jobs[2]", at(""), "jobs[2]"},
		{"jobs[2]", at("labels.etc."), "jobs[2].labels.etc."},
		{"", at("id"), "id"},
		{"cron", errors.New("100% wrong"), "cron"},
		{"cron", fault.New(fault.Conflict, "test", "100%% wrong"), "cron"},
	} {
		var got fault.Fields
		got.Nest(c.path, c.err)
		if want := c.want + ": 100% wrong"; got.Err().Error() != want {
			t.Errorf("Nest(%q, %v) = %v, want %v", c.path, c.err, got, want)
		}
	}
}

func TestNothingWrongIsNoError(t *testing.T) {
	var fields fault.Fields
	fields.Nest("schedule", nil)
	if err := fields.Err(); err != nil {
		t.Errorf("Err = %#v", err)
	}
}

func TestOnlyTheFirstHundredFieldsAreReported(t *testing.T) {
	var fields fault.Fields
	for i := range 500 {
		fields.Add(fmt.Sprintf("jobs[%d]", i), "test", "is wrong")
	}
	got, ok := errors.AsType[*fault.Error](fields.Err())
	if !ok || got.Kind != fault.Invalid || len(got.Fields) != 100 || got.Fields[99].Path != "jobs[99]" {
		t.Errorf("Err = %v", fields.Err())
	}
}
