package tcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// These bound the memory that an unauthenticated client can take.
const (
	maxRegistration     = protocol.MaxValue
	maxRegistrationKeys = 256
)

var capabilities = []string{
	protocol.CanCancel, protocol.CanAccount, protocol.CanDeclare, protocol.CanDrain, protocol.CanHold, protocol.CanLog,
	protocol.CanRefuse, protocol.CanReport, protocol.CanAck,
}

// register reads the first frame, and opens the session or says why not.
func (c *connection) register(in *protocol.Reader) error {
	_ = c.conn.SetDeadline(time.Now().Add(registerTimeout)) // If it is closed, Read says so.
	in.Limit = maxRegistration
	frame, err := in.Next()
	in.Limit = protocol.MaxFrame
	switch {
	case errors.Is(err, protocol.ErrMalformed), errors.Is(err, protocol.ErrTooLong):
		return c.reject(protocol.BadRegistration, frameFault(err))
	case err != nil:
		c.noteMissingFirstFrame(err)
		if !errors.Is(err, io.EOF) { // A port probe ends with EOF.
			c.warnLimited("a connection ended before it registered", "error", cmp.Or(context.Cause(c.ctx), err))
		}
		return err
	}
	r, code, err := registrationOf(frame)
	c.native = slices.Contains(r.agreed, protocol.CanAccount)
	c.executor = message.CleanText(r.executor, job.MaxNameLength)
	c.instance = message.CleanText(frame.Get(protocol.KeyInstance), job.MaxNameLength)
	c.log = c.log.With("executor", c.executor, "instance", c.instance)
	if err != nil {
		return c.reject(code, err)
	}
	// Check the key before parsing the rest. A wrong key waits for a refresh of the keys, and meanwhile a parsed
	// list of handlers could take eight times the memory of its text.
	if err := c.server.Gateway.Authorize(c.ctx, r.key, r.executor); err != nil {
		return c.reject(app.ReasonCode(err), err)
	}

	// The answer is queued first, because a trigger may follow as soon as the session is open.
	c.reply(func(out *protocol.Encoder) {
		out.Begin(protocol.Registered).Text(protocol.KeyVersion, r.version).
			Text(protocol.KeyCapabilities, strings.Join(r.agreed, ",")).Text(protocol.KeyGateway, c.server.Gateway.ID).End()
	})
	registration := app.Registration{Key: r.key, Executor: r.executor, Instance: instanceOf(frame, c.native)}
	if c.native && slices.Contains(r.agreed, protocol.CanHold) {
		registration.Ping = c.ping
	}
	c.session, err = c.server.Gateway.Open(c.ctx, registration, c)
	if err != nil {
		return c.reject(app.ReasonCode(err), err)
	}
	c.readTimeout = fireflyReadTimeout
	if c.native {
		c.readTimeout = protocol.SilenceLimit
	}
	return nil
}

// registration is what is read of a first frame before its key is known to be good.
type registration struct {
	key, executor, version string
	// agreed has the capabilities of both sides.
	agreed []string
}

// registrationOf returns a reasonCode with its error, and then as much as it has read.
func registrationOf(frame *protocol.Frame) (r registration, code string, err error) {
	if frame.Type != protocol.Register {
		return r, protocol.BadRegistration, text.Errorf("registration-not-first", "the first frame must be %s", protocol.Register)
	}
	offered := frame.List(protocol.KeyCapabilities)
	r = registration{
		key:      cmp.Or(frame.Get(protocol.KeyIntegrationKey), frame.Get(protocol.KeyAuthToken)),
		executor: frame.Get(protocol.KeyExecutor),
		version:  frame.Get(protocol.KeyVersion),
		agreed:   slices.DeleteFunc(slices.Clone(capabilities), func(name string) bool { return !slices.Contains(offered, name) }),
	}
	switch {
	case len(frame.Payload) > maxRegistrationKeys:
		return r, protocol.BadRegistration, text.Errorf("registration-too-many-keys",
			"the registration has more than %d keys", maxRegistrationKeys)
	case r.version != "1" && r.version != protocol.Version:
		return r, protocol.UnsupportedVersion, text.Errorf("registration-version-unsupported", "protocolVersion must be 1 or 2")
	case !slices.Contains(r.agreed, protocol.CanAck) || !slices.Contains(r.agreed, protocol.CanReport):
		return r, protocol.MissingCapabilities,
			text.Errorf("registration-lacks-capabilities", "capabilities must have %s and %s", protocol.CanAck, protocol.CanReport)
	}
	return r, "", nil
}

func instanceOf(frame *protocol.Frame, native bool) message.Instance {
	instance := message.Instance{
		ID:       frame.Get(protocol.KeyInstance),
		Process:  frame.Get(protocol.KeyInstance),
		Native:   native,
		Handlers: frame.List(protocol.KeyHandlers),
		Labels:   maps.Collect(frame.Under(protocol.LabelPrefix)),
		Draining: frame.Is(protocol.KeyDraining),
	}
	if native {
		instance.Process = frame.Get(protocol.KeyProcess)
		instance.CommitToken = commitTokenOf(frame)
		instance.Concurrency = smallCountOf(frame, protocol.KeyConcurrency)
	}
	return instance
}

func (c *connection) reject(code string, cause error) error {
	c.server.Refused(code)
	c.noteRefusal(cause)
	if code != protocol.NotServing {
		c.warnLimited("refused an executor", "code", code, "error", cause)
	}
	var out protocol.Encoder
	out.Begin(protocol.Rejected).Text(protocol.KeyReason, cause.Error()).Text(protocol.KeyReasonCode, code).
		Text("minimumVersion", "1").Text("maximumVersion", protocol.Version).End()
	_, _ = c.conn.Write(out.Bytes) // A client that has gone needs no reason.
	return cause
}

// warnLimited logs a warning about a connection that has not registered, unless there have been too many lately.
func (c *connection) warnLimited(warning string, args ...any) {
	if c.server.pending.takeWarning(time.Now()) {
		c.log.Warn(warning, args...)
	}
}
