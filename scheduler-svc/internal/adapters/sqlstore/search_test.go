package sqlstore

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func TestSearchColumnsAreNotMisledByWhatADocumentHolds(t *testing.T) {
	doc := spec.Job{
		ID: `a"name":"b\`, Name: `<Ä> "}\`, Group: "labels", Labels: map[string]string{"handler": "}", "name": ""},
		Executor: "E", Handler: "H", Params: map[string]string{"name": "no"},
	}
	record := job.Record{ID: doc.ID, Executor: doc.Executor, Document: job.Encode(doc)}
	text, labels := searchColumnsOf(&record).text, searchColumnsOf(&record).labels
	equal(t, "text", text, doc.ID+"\n"+`<ä> "}\`+"\ne\nh")
	equal(t, "labels", labels, labelTerm("handler", "}")+labelTerm("name", ""))

	for whole := record.Document; whole != ""; whole = whole[:len(whole)-1] {
		record.Document = whole
		text = searchColumnsOf(&record).text
		equal(t, "the id in a document that is cut short", text[:len(doc.ID)], doc.ID)
	}
}

func TestSearchColumnsDoNotDependOnTheOrderOfFields(t *testing.T) {
	record := job.Record{ID: "a", Executor: "e", Document: `{"schedule": {"spread": "1m", "calendar": "days", "zone": "UTC", "delay": "5s"},
		"handler": "h", "params": {"name": "no", "zone": "no"}, "labels": {"db": "x"}, "name": "N"}`}
	want := searchColumns{text: "a\nn\ne\nh", labels: labelTerm("db", "x"), kind: "delay", zone: "UTC", calendar: "days", spread: "1m"}
	if got := searchColumnsOf(&record); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestAJobIsInTheZoneOfItsScheduleOnly(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		london := spec.Schedule{Cron: "0 9 * * *", Zone: "Europe/London"}
		a, b, deleted, other := scheduledJob(0, 1, "a", london), scheduledJob(0, 2, "b", london), scheduledJob(0, 3, "a", london), newJob(0, 4)
		deleted.DeletedAt = at(9)
		other.Document = job.Encode(spec.Job{Params: map[string]string{"zone": london.Zone}, Schedule: spec.Schedule{Cron: london.Cron, Zone: "UTC"}})
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: []job.Record{a, b, deleted, other}})
		zones := []string{"Asia/Tokyo", london.Zone}
		equal(t, "of all groups", must(f.JobsInZones(f.ctx, zones, nil, 10)), []job.Record{a, b})
		equal(t, "of one", must(f.JobsInZones(f.ctx, zones, []string{"b"}, 10)), []job.Record{b})
	})
}
