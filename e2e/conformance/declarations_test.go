package conformance_test

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
)

// declared returns the jobs of the next declaration, read as strictly as Hotaru does.
func (l *link) declared(fields ...string) (jobs []spec.Job) {
	l.t.Helper()
	f := l.expect(protocol.Declare)
	wantFields(l.t, f, fields...)
	for n := 0; f.Get(protocol.JobPrefix+strconv.Itoa(n)) != ""; n++ {
		var job spec.Job
		in := json.NewDecoder(strings.NewReader(f.Get(protocol.JobPrefix + strconv.Itoa(n))))
		in.DisallowUnknownFields()
		if in.Decode(&job) != nil {
			l.t.Fatalf("job %d of %.300v is no job document", n, f)
		}
		jobs = append(jobs, job)
	}
	if len(jobs) == 0 {
		l.t.Fatalf("%.300v has no first job", f)
	}
	return jobs
}

func (l *link) created(jobs []spec.Job) {
	l.t.Helper()
	var fields []string
	for n := range jobs {
		fields = append(fields, protocol.OutcomePrefix+strconv.Itoa(n), "created")
	}
	l.send(protocol.Declared, fields...)
}

var declarations = duties{
	"jobs are declared as job documents and replace others only when asked": func(t *testing.T, p *program) {
		want := []spec.Job{{
			ID: "job-0", Executor: "billing", Handler: "steered", Params: map[string]string{"text": awkward},
			Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"},
		}}
		_, l := p.connected(t, "jobs", "1", "jobText", awkward)
		if got := l.declared(protocol.KeyUpdate, ""); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		_, l = p.connected(t, "jobs", "1", "updateJobs", set)
		l.declared(protocol.KeyUpdate, set)
	},

	"jobs are declared on each new session until answered": func(t *testing.T, p *program) {
		_, l := p.connected(t, "jobs", "2")
		l.declared()
		l.wantWorking()
		l.outlast(0)
		l = l.reconnect()
		l.declared()
		l.send(protocol.Declared, "outcome.0", "kept", "outcome.1", "created", "warning.1", "it never fires")
		l.settle()
		l = l.reconnect()
		l.outlast(0)
		l.wantNo(protocol.Declare)
	},

	"a declaration is repeated after a failure that may pass": func(t *testing.T, p *program) {
		_, l := p.connected(t, "jobs", "2")
		first := l.declared()
		l.send(protocol.Declared, protocol.KeyError, "admin-svc is down", protocol.KeyRetry, set)
		if again := l.declared(); !reflect.DeepEqual(again, first) {
			t.Errorf("the repeat has %+v, want %+v", again, first)
		}
	},

	"jobs too large for one frame are declared in several": func(t *testing.T, p *program) {
		const count = 40
		_, l := p.connected(t, "jobs", strconv.Itoa(count), "jobText", strings.Repeat(`账"`, 8<<10))
		for seen := map[string]bool{}; len(seen) < count; {
			jobs := l.declared()
			for _, job := range jobs {
				if seen[job.ID] {
					t.Fatalf("%s was declared twice", job.ID)
				}
				seen[job.ID] = true
			}
			l.created(jobs)
		}
	},

	"a job that Hotaru refuses is fatal and is named": func(t *testing.T, p *program) {
		s, l := p.connected(t, "jobs", "2")
		jobs := l.declared()
		l.send(protocol.Declared, protocol.KeyError, "jobs[1].schedule.zone: is unknown")
		l.drain()
		l.farewell()
		s.wantFailure(jobs[1].ID, "schedule.zone: is unknown")
	},
}
