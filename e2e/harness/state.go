package harness

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// AwaitIntegrations returns the cluster once each integration is as said, such as "kafka failing".
func (h *Hotaru) AwaitIntegrations(states ...string) (view api.Cluster) {
	h.t.Helper()
	Await(h.t, func() (err error) {
		view, err = h.API.Cluster(h.t.Context())
		if err != nil {
			return err
		}
		for _, state := range states {
			if !slices.ContainsFunc(view.Integrations, func(i api.Integration) bool { return i.Name+" "+i.State == state }) {
				return fmt.Errorf("want %s, got %+v", state, view.Integrations)
			}
		}
		return nil
	})
	return view
}

// BeRefused registers an executor with no key at a gateway, and returns once that has hung up.
func (h *Hotaru) BeRefused(gateway, executor string) {
	h.t.Helper()
	conn := Must(net.Dial("tcp", gateway))(h.t)
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(Patience)) // If it is closed, what follows says so.
	Must(fmt.Fprintf(conn, `{"type":"REGISTER_EXECUTOR","payload":{"executorName":%q,"protocolVersion":"2","capabilities":"TARGET_ACK,RESULT_REPORT"}}`+"\n", executor))(h.t)
	Must(io.ReadAll(conn))(h.t)
}

// AwaitRefused waits until an executor is listed as refused, with those words in the reason.
func (h *Hotaru) AwaitRefused(executor, reason string) {
	h.t.Helper()
	Await(h.t, func() error {
		view, err := h.API.Cluster(h.t.Context())
		if err != nil || slices.ContainsFunc(view.Refused, func(r api.RefusedConnection) bool {
			return r.Executor == executor && strings.Contains(r.Reason, reason)
		}) {
			return err
		}
		return fmt.Errorf("%s is not refused for %q in %+v", executor, reason, view.Refused)
	})
}
