package executor

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
)

const (
	// maxDeclareBytes leaves a frame room for escaping.
	maxDeclareBytes = protocol.MaxValue / 2
	declareRetry    = 2 * time.Second
)

// declaration is the jobs that Hotaru has yet to confirm. They go a frame at a
// time, on one session at a time. The process's lock guards it.
type declaration struct {
	ids, documents []string
	// awaited is the session whose answer is awaited, and sent is how many jobs it was sent.
	awaited   *session
	sent      int
	notBefore time.Time
}

func newDeclaration(jobs []spec.Job) (*declaration, error) {
	d := &declaration{}
	for _, job := range jobs {
		document, err := json.Marshal(job)
		if err == nil && len(document) > maxDeclareBytes {
			err = fmt.Errorf("it takes %d bytes; the most is %d", len(document), maxDeclareBytes)
		}
		if err != nil {
			return nil, fmt.Errorf("job %q: %w", job.ID, err)
		}
		d.ids = append(d.ids, job.ID)
		d.documents = append(d.documents, string(document))
	}
	return d, nil
}

// declare sends the next jobs, unless some are under way.
func (p *process) declare(s *session) {
	d := p.declaration
	if _, waiting := p.sessions[d.awaited]; waiting || len(d.ids) == 0 || p.draining || time.Now().Before(d.notBefore) {
		return
	}
	s.out.Begin(protocol.Declare).Flag(protocol.KeyUpdate, p.cfg.UpdateJobs)
	d.awaited, d.sent = s, 0
	for size := 0; d.sent < len(d.ids) && size < maxDeclareBytes; d.sent++ {
		s.out.Text(protocol.JobPrefix+strconv.Itoa(d.sent), d.documents[d.sent])
		size += len(d.documents[d.sent])
	}
	s.out.End()
	notify(s.wake)
}

func (p *process) handleDeclared(s *session, answer *protocol.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	d := p.declaration
	if d.awaited != s {
		return
	}
	d.awaited = nil
	switch cause := answer.Get(protocol.KeyError); {
	case cause != "" && answer.Is(protocol.KeyRetry):
		d.notBefore = time.Now().Add(declareRetry)
		p.cfg.Log.Warn("cannot declare jobs yet", "error", cause)
		return
	case cause != "":
		p.fail(fmt.Errorf("declare jobs: %s", d.nameJobs(cause)))
		d.ids, d.documents = nil, nil
		return
	}
	for i, id := range d.ids[:d.sent] {
		switch outcome := api.Outcome(answer.Get(protocol.OutcomePrefix + strconv.Itoa(i))); outcome {
		case api.Unchanged:
		case api.Kept:
			p.cfg.Log.Info("a declared job differs in Hotaru, and stays as it is there", "job", id)
		default:
			p.cfg.Log.Info("declared a job", "job", id, "outcome", outcome)
		}
		if warning := answer.Get(protocol.WarningPrefix + strconv.Itoa(i)); warning != "" {
			p.cfg.Log.Warn(warning, "job", id)
		}
	}
	d.ids, d.documents = d.ids[d.sent:], d.documents[d.sent:]
	p.declare(s)
}

var jobIndex = regexp.MustCompile(`jobs\[\d{1,6}\]\.`)

// nameJobs puts ids in place of the positions by which Hotaru names bad jobs.
func (d *declaration) nameJobs(cause string) string {
	return jobIndex.ReplaceAllStringFunc(cause, func(path string) string {
		if i, _ := strconv.Atoi(path[len("jobs[") : len(path)-len("].")]); i < d.sent {
			return fmt.Sprintf("job %q: ", d.ids[i])
		}
		return path
	})
}
