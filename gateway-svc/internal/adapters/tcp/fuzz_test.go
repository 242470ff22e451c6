package tcp

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// frameOf takes a payload as lines of key=value, which a fuzzer seldom breaks as it does JSON.
func frameOf(t *testing.T, kind protocol.Type, fields string) *protocol.Frame {
	t.Helper()
	var out protocol.Encoder
	out.Begin(kind)
	for field := range strings.SplitSeq(fields, "\n") {
		key, value, _ := strings.Cut(field, "=")
		out.Text(key, value)
	}
	out.End()
	var frame protocol.Frame
	if err := frame.Decode(string(out.Bytes)); err != nil {
		t.Skip(err)
	}
	return &frame
}

func FuzzAnAdmittedRegistrationCanBeStoredAndARejectedOneHasACode(f *testing.F) {
	const common = "executorName=billing\ninstanceId=账单-1\nintegrationKey=k\nhandlerNames=a, b\nlabel.zone=eu\n"
	f.Add(common + "protocolVersion=1\ncapabilities=TARGET_ACK,RESULT_REPORT,OTHER")
	f.Add(common + "protocolVersion=2\ncapabilities=TARGET_ACK,RESULT_REPORT,HOTARU_ACCOUNT\nprocessId=p\ndraining=true")
	f.Add(common + "protocolVersion=2\ncapabilities=TARGET_ACK,RESULT_REPORT\nlabel.nul=\x00")
	f.Add(common + "protocolVersion=3")
	f.Fuzz(func(t *testing.T, fields string) {
		frame := frameOf(t, protocol.Register, fields)
		r, code, err := registrationOf(frame)
		if (err == nil) != (code == "") {
			t.Fatalf("the code %q came with %v", code, err)
		}
		instance := instanceOf(frame, slices.Contains(r.agreed, protocol.CanAccount))
		if err != nil || job.CheckInstance(r.executor, instance) != nil {
			return
		}
		for _, name := range slices.Concat(r.agreed, []string{protocol.CanAck, protocol.CanReport}) {
			if !strings.Contains(frame.Get(protocol.KeyCapabilities), name) {
				t.Errorf("it is admitted, and did not offer %s", name)
			}
		}
		names := append([]string{r.executor, instance.ID, instance.Process}, instance.Handlers...)
		names = slices.AppendSeq(names, maps.Keys(instance.Labels))
		if slices.Contains(names, "") {
			t.Errorf("it is admitted with an empty name: %+v", instance)
		}
		for _, text := range slices.AppendSeq(names, maps.Values(instance.Labels)) {
			if message.CleanText(text, 4*job.MaxNameLength) != text {
				t.Errorf("it is admitted with %q, which a store would refuse", text)
			}
		}
	})
}

func FuzzEachDeclaredJobIsAtItsNumberOrTheFrameIsRefused(f *testing.F) {
	f.Add(`job.1={"id":"b","schedule":{"every":"PT5M"}}` + "\n" + `job.0={"id":"a","params":{"k":"v"}}` + "\nupdate=true")
	f.Add("job.0={}\njob.00={}")
	f.Add(`job.0={"shedule":[]}`)
	f.Fuzz(func(t *testing.T, fields string) {
		frame := frameOf(t, protocol.Declare, fields)
		jobs, err := jobsOf(frame)
		if err != nil {
			if !fault.Is(err, fault.Invalid) || err.Error() == "" {
				t.Errorf("the refusal is %#v", err)
			}
			return
		}
		documents := maps.Collect(frame.Under(protocol.JobPrefix))
		if len(jobs) != len(documents) {
			t.Fatalf("%d documents gave %d jobs", len(documents), len(jobs))
		}
		for i, got := range jobs {
			var want spec.Job
			if err := document.Decode([]byte(documents[strconv.Itoa(i)]), &want); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("job %d is %+v, and by itself %+v, %v", i, got, want, err)
			}
		}
	})
}

var someAttempt = ident.Attempt{Execution: ident.NewExecution(1, 3), Nonce: 0xfeed}.String()

func FuzzAReportIsNeverOfTheFutureAndAlwaysFitsTheBus(f *testing.F) {
	about := "executionId=" + someAttempt
	f.Add(about+"\nstatus=FAILED\nstartedAgo=9223372036854775807\nendedAgo=-5\nlogChunks=99999999999\nerrorMessage=\xff", uint8(1), true)
	f.Add(about+"\nstartedAgo=10\ndone=-1\ntotal=3\nsequence=1\ncheckpoint=c", uint8(0), true)
	f.Add(about+"\nstatus=FAILED\nerrorMessage=executor_overloaded\nsequence=1", uint8(1), false)
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	kinds := []protocol.Type{protocol.Ack, protocol.Result, protocol.Disown}
	f.Fuzz(func(t *testing.T, fields string, kind uint8, native bool) {
		frame := frameOf(t, kinds[int(kind)%len(kinds)], fields)
		report, ok := reportOf(frame, native, now)
		if !ok {
			return
		}
		if report.At.After(now) || report.StartedAt.After(now) || report.Kind.IsResult() && frame.Type != protocol.Result {
			t.Errorf("%s gave %+v", frame.Type, report)
		}
		if h := report.Progress; !native && (report.Kept || h != nil) || h != nil && min(h.Done, h.Total, h.Sequence, int64(h.LogChunks)) < 0 {
			t.Errorf("native is %t, and it gave %+v with %+v", native, report, h)
		}
		// One that could not be encoded would hold up the reports of every session.
		var read message.Report
		if encoded, err := json.Marshal(report); err != nil || json.Unmarshal(encoded, &read) != nil || !reflect.DeepEqual(read, report) {
			t.Errorf("%+v comes off the bus as %+v, %v", report, read, err)
		}
	})
}

func FuzzAChunkIsNumberedFromOneAndKeepsItsText(f *testing.F) {
	f.Add("chunk." + someAttempt + ".1=a\nchunk." + someAttempt + ".0=b\nchunk." + someAttempt + ".-1=c\nchunk.x.2=d\nchunk.=e")
	f.Fuzz(func(t *testing.T, fields string) {
		frame := frameOf(t, protocol.Log, fields)
		chunks, _ := chunksOf(frame) // Then there are none.
		for _, chunk := range chunks {
			if chunk.Number < 1 || !slices.ContainsFunc(frame.Payload, func(field protocol.Field) bool {
				return field.Value == chunk.Text && strings.HasSuffix(field.Key, strconv.Itoa(chunk.Number))
			}) {
				t.Errorf("%q gave %+v", fields, chunk)
			}
		}
	})
}
