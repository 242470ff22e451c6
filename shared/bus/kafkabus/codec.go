package kafkabus

import (
	"encoding/json"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/hotaru/hotaru/shared/bus/kafkabus/internal/recordpb"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// codec converts between a message T and its generated type P. Both functions fill a value that
// the caller owns, so that one P serves a whole burst.
type codec[T any, P proto.Message] struct {
	newProto func() P
	// toProto overwrites all of its P. fromProto is given an empty T.
	toProto   func(*T, P) error
	fromProto func(P, *T) error
}

var (
	commandCodec = codec[message.Command, *recordpb.Command]{newOf[recordpb.Command], commandToProto, commandFromProto}
	reportCodec  = codec[message.Report, *recordpb.Report]{newOf[recordpb.Report], reportToProto, reportFromProto}
	rosterCodec  = codec[message.Roster, *recordpb.Roster]{newOf[recordpb.Roster], rosterToProto, rosterFromProto}
)

func newOf[T any]() *T { return new(T) }

func commandToProto(c *message.Command, pb *recordpb.Command) error {
	*pb = recordpb.Command{
		Kind: string(c.Kind), Gateway: c.Session.Gateway, Session: c.Session.ID,
		Execution: int64(c.Attempt.Execution), Nonce: c.Attempt.Nonce, IssuedAt: unixmicro.From(c.IssuedAt),
		Repeat: c.Repeat, Reason: c.Reason, Sequence: c.Sequence, Stale: c.Stale, Hold: int64(c.Hold), CommitToken: c.CommitToken,
	}
	w := c.Work
	if w == nil {
		return nil
	}
	pb.HasWork = true
	pb.Job, pb.Handler, pb.Secrets = w.Job, w.Handler, w.Secrets
	pb.ScheduledAt, pb.Zone, pb.ZoneOffset = unixmicro.From(w.ScheduledAt), w.Zone, int64(w.ZoneOffset)
	pb.Key, pb.Number, pb.Token = w.Key, int64(w.Number), w.Token
	pb.Failover, pb.Checkpoint = w.Failover, w.Checkpoint
	for name, value := range w.Params {
		pb.Params = append(pb.Params, name, value)
	}
	return errors.Join(encodeJSON(w.Share, &pb.ShareJson), encodeJSON(w.Script, &pb.ScriptJson))
}

func commandFromProto(pb *recordpb.Command, c *message.Command) error {
	*c = message.Command{
		Kind: message.CommandKind(pb.Kind), Session: message.Session{Gateway: pb.Gateway, ID: pb.Session},
		Attempt: ident.Attempt{Execution: ident.Execution(pb.Execution), Nonce: pb.Nonce}, IssuedAt: unixmicro.Time(pb.IssuedAt),
		Repeat: pb.Repeat, Reason: pb.Reason, Sequence: pb.Sequence, Stale: pb.Stale, Hold: int(pb.Hold), CommitToken: pb.CommitToken,
	}
	if !pb.HasWork {
		return nil
	}
	c.Work = &message.Work{
		Job: pb.Job, Handler: pb.Handler, Secrets: pb.Secrets,
		ScheduledAt: unixmicro.Time(pb.ScheduledAt), Zone: pb.Zone, ZoneOffset: int(pb.ZoneOffset),
		Key: pb.Key, Number: int(pb.Number), Token: pb.Token, Failover: pb.Failover, Checkpoint: pb.Checkpoint,
	}
	if len(pb.Params) > 0 {
		c.Work.Params = make(map[string]string, len(pb.Params)/2)
	}
	for i := 1; i < len(pb.Params); i += 2 {
		c.Work.Params[pb.Params[i-1]] = pb.Params[i]
	}
	return errors.Join(decodeJSON(pb.ShareJson, &c.Work.Share), decodeJSON(pb.ScriptJson, &c.Work.Script))
}

func reportToProto(r *message.Report, pb *recordpb.Report) error {
	*pb = recordpb.Report{
		Kind: string(r.Kind), Gateway: r.Session.Gateway, Session: r.Session.ID,
		Execution: int64(r.Attempt.Execution), Nonce: r.Attempt.Nonce, Process: r.Process,
		At: unixmicro.From(r.At), StartedAt: unixmicro.From(r.StartedAt),
		Error: r.Error, Permanent: r.Permanent, Kept: r.Kept, Hold: int64(r.Hold), Ready: r.Ready, Shutdown: r.Shutdown,
	}
	if r.Coded.Code != "" {
		if err := encodeJSON(&r.Coded, &pb.CodedJson); err != nil {
			return err
		}
	}
	return encodeJSON(r.Progress, &pb.ProgressJson)
}

func reportFromProto(pb *recordpb.Report, r *message.Report) error {
	*r = message.Report{
		Kind: message.ReportKind(pb.Kind), Session: message.Session{Gateway: pb.Gateway, ID: pb.Session},
		Attempt: ident.Attempt{Execution: ident.Execution(pb.Execution), Nonce: pb.Nonce}, Process: pb.Process,
		At: unixmicro.Time(pb.At), StartedAt: unixmicro.Time(pb.StartedAt),
		Error: pb.Error, Permanent: pb.Permanent, Kept: pb.Kept, Hold: int(pb.Hold), Ready: pb.Ready, Shutdown: pb.Shutdown,
	}
	return errors.Join(decodeJSON(pb.ProgressJson, &r.Progress), decodeJSON(pb.CodedJson, &r.Coded))
}

func rosterToProto(r *message.Roster, pb *recordpb.Roster) error { return encodeJSON(r, &pb.Json) }

func rosterFromProto(pb *recordpb.Roster, r *message.Roster) error { return decodeJSON(pb.Json, r) }

// encodeJSON fills one of the schema's JSON fields. It leaves the field empty for a nil value.
func encodeJSON[T any](value *T, field *[]byte) (err error) {
	if value != nil {
		*field, err = json.Marshal(value)
	}
	return err
}

// decodeJSON reads one of the schema's JSON fields. It leaves into as it is if the field is empty.
func decodeJSON(field []byte, into any) error {
	if len(field) == 0 {
		return nil
	}
	return json.Unmarshal(field, into)
}
