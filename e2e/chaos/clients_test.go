//go:build linux

package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	callTimeout = 3 * time.Second
	// meanPause comes after each trigger and the read that follows it.
	meanPause = 500 * time.Millisecond
)

// apiClient triggers a job of its own and reads lists, one call at a time, at each admin in turn.
type apiClient struct {
	job    string
	admins []client.Client
	// alive ends with the test.
	alive     context.Context
	transport http.Transport

	// key numbers the present trigger. inDoubt is set while a call with that key may have been carried out.
	key     int
	inDoubt bool
	// toldToRetry is whether the latest answer had a Retry-After, which promises that nothing was done.
	toldToRetry bool

	// triggered has the times of the executions that it was told of. The job must have no others.
	triggered []time.Time
	// answers counts its calls by outcome.
	answers map[string]int
}

func newAPIClient(r *rig, job string) *apiClient {
	c := &apiClient{job: job, alive: r.t.Context(), answers: map[string]int{}}
	for _, admin := range r.Admins {
		c.admins = append(c.admins, client.Client{URL: admin.URL, Token: r.API.Token, Transport: c})
	}
	return c
}

// RoundTrip notes the header that client.Client does not pass on.
func (c *apiClient) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.transport.RoundTrip(request)
	c.toldToRetry = err == nil && response.Header.Get("Retry-After") != ""
	return response, err
}

// run calls until ctx has ended and no trigger is in doubt.
func (c *apiClient) run(ctx context.Context) {
	defer c.transport.CloseIdleConnections()
	for turn := 0; ctx.Err() == nil || c.inDoubt; turn++ {
		if !loop.Sleep(c.alive, rand.N(2*meanPause)) {
			return
		}
		admin := &c.admins[turn%len(c.admins)]
		c.trigger(admin)
		c.count(c.read(admin))
	}
}

// trigger repeats a call that is in doubt with its key. It drops one that was refused, which must then have started nothing.
func (c *apiClient) trigger(admin *client.Client) {
	ctx, cancel := context.WithTimeout(c.alive, callTimeout)
	defer cancel()
	execution, err := admin.Trigger(ctx, c.job, api.TriggerRequest{}, fmt.Sprint(c.job, "-", c.key))
	c.count(err)
	switch {
	case err == nil:
		c.triggered = append(c.triggered, execution.ScheduledAt)
		c.inDoubt = false
		c.key++
	case c.toldToRetry && !c.inDoubt:
		c.key++
	default:
		c.inDoubt = true
	}
}

// read gets the first page of one of the lists that the console shows.
func (c *apiClient) read(admin *client.Client) (err error) {
	const rows = 20
	ctx, cancel := context.WithTimeout(c.alive, callTimeout)
	defer cancel()
	switch rand.N(5) {
	case 0:
		_, err = admin.Jobs(client.JobFilter{}).Page(ctx, rows, "")
	case 1:
		_, err = admin.Executions(client.ExecutionFilter{Job: c.job}).Page(ctx, rows, "")
	case 2:
		_, err = admin.Executions(client.ExecutionFilter{Unfinished: true}).Page(ctx, rows, "")
	case 3:
		_, err = admin.Executors().Page(ctx, rows, "")
	default:
		_, err = admin.Troubles().Page(ctx, rows, "")
	}
	return err
}

func (c *apiClient) count(err error) {
	problem, answered := errors.AsType[*api.Problem](err)
	switch {
	case err == nil:
		c.answers["succeeded"]++
	case !answered:
		c.answers["got no answer"]++
	case c.toldToRetry:
		c.answers["were refused as too many"]++
	default:
		c.answers[fmt.Sprint("got a ", problem.Status)]++
	}
}
