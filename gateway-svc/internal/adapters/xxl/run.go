package xxl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"strings"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// verbatimParam is the parameter that is sent as it is.
	verbatimParam = "executorParams"
	// itemParam is the parameter under which an item's own is sent.
	itemParam = "itemParam"
)

var glueTypes = map[string]string{
	"groovy": "GLUE_GROOVY", "shell": "GLUE_SHELL", "sh": "GLUE_SHELL", "bash": "GLUE_SHELL",
	"python": "GLUE_PYTHON", "python3": "GLUE_PYTHON", "python2": "GLUE_PYTHON2",
	"php": "GLUE_PHP", "nodejs": "GLUE_NODEJS", "powershell": "GLUE_POWERSHELL",
}

// runRequest is the body of /run. It has no timeout, since the scheduler keeps that.
type runRequest struct {
	JobID          int32      `json:"jobId"`
	LogID          receipt.ID `json:"logId"`
	LogDateTime    int64      `json:"logDateTime"`
	Handler        string     `json:"executorHandler"`
	Params         string     `json:"executorParams"`
	BlockStrategy  string     `json:"executorBlockStrategy"`
	GlueType       string     `json:"glueType"`
	GlueSource     string     `json:"glueSource"`
	GlueUpdateTime int64      `json:"glueUpdatetime"`
	Index          int        `json:"broadcastIndex"`
	Total          int        `json:"broadcastTotal"`
}

func runRequestOf(work *message.Work, r *receipt.Receipt) runRequest {
	request := runRequest{
		JobID: r.Queue, LogID: receipt.IDOf(r.Attempt), LogDateTime: r.SentAt.UnixMilli(), Handler: work.Handler, Params: paramsOf(work),
		// The queue's last attempt may not quite have left it. The other strategies would refuse this one, or kill that.
		BlockStrategy: "SERIAL_EXECUTION", GlueType: "BEAN", Total: 1,
	}
	if work.Share != nil {
		request.Index, request.Total = work.Share.Item, work.Share.Items
	}
	if script := work.Script; script != nil {
		// The executor only compares this time, to know whether its copy of the code is good.
		// The job's version would not do, since jobs can come to share a queue.
		digest := fnv.New64a()
		fmt.Fprint(digest, script.Language, "\n", script.Source)
		request.GlueType, request.GlueSource, request.GlueUpdateTime = glueTypes[script.Language], script.Source, int64(digest.Sum64()>>11)
	}
	return request
}

// paramsOf returns the one text that an XXL-JOB handler is given.
func paramsOf(work *message.Work) string {
	if param, verbatim := work.Params[verbatimParam]; verbatim {
		return param
	}
	params := map[string]string{}
	if work.Share != nil && work.Share.Param != "" {
		params[itemParam] = work.Share.Param
	}
	maps.Copy(params, work.Params)
	if len(params) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(params) // It is only text.
	return string(encoded)
}

// prepare fills in the receipt from the trigger. If the executor cannot run the trigger's script, the receipt has
// already failed.
func (t *tracker) prepare(r *receipt.Receipt) {
	work, item := t.trigger.Work, 0
	if work.Share != nil {
		item = work.Share.Item
	}
	r.Stage, r.Queue, r.Secret = receipt.Sent, receipt.UsualQueue(work.Job, item), len(work.Secrets) > 0
	if t.peer.isGo {
		r.Exclusive = work.Handler
	}
	var cause text.Message
	switch script := work.Script; {
	case script == nil:
		return
	case t.peer.isGo:
		cause = text.New("xxl-go-runs-no-scripts", "XXL-JOB's Go executor runs no scripts")
	case glueTypes[script.Language] == "":
		cause = text.New("xxl-language-unsupported", "an XXL-JOB executor runs no scripts in %.64q", script.Language)
	default:
		return
	}
	*r, _ = r.With(receipt.Failure(cause, r.SentAt))
}

// send makes the attempt's only call of /run, and returns its receipt after that.
func (t *tracker) send(ctx context.Context, r *receipt.Receipt) *receipt.Receipt {
	route := "/run"
	if t.peer.usesAppName {
		route = "/trigger"
	}
	answer, err := t.call(ctx, route, runRequestOf(t.trigger.Work, r))
	// What is known now must be stored, however long the call took.
	ctx, cancel := app.WithGrace(t.ctx, goStoreTimeout, sendGrace)
	defer cancel()
	switch cause := message.CleanText(replaceBR(answer.Msg), message.MaxErrorBytes/2); {
	case errors.Is(err, errNotConnected):
		return t.change(ctx, receipt.Refusal(message.CleanMessage(text.Of(err), message.MaxErrorBytes)))
	case err != nil:
		t.log.Warn("cannot tell whether an executor has taken an attempt, which is not sent again", "attempt", t.attempt, "error", err)
		return r
	case answer.Code == codeOK:
		t.asked.Store(false)
		return t.accept(ctx, r)
	case refusesToken(answer):
		// Another executor has its address by now. The attempt can go elsewhere.
		defer t.disconnect(errWrongToken)
		r = t.change(ctx, receipt.Refusal(text.Of(errWrongToken)))
		if r != nil {
			t.report(r.Reports()...)
		}
		return nil
	default:
		// The executor lacks the handler, for example. It would refuse for ever, so the attempt fails and does not wait.
		return t.change(ctx, receipt.Failure(text.New("xxl-run-refused", "the executor refused it: %s", cause), t.Gateway.Now()))
	}
}

// refusesToken recognises the message of versions up to 3.4, and that of 3.5.
func refusesToken(answer reply) bool {
	return strings.Contains(answer.Msg, "access token is wrong") || strings.Contains(answer.Msg, "accessToken or appname")
}
