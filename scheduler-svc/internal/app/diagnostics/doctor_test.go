package diagnostics

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

type fixedDemand struct {
	JobScanner
	demand []Demand
}

func (f fixedDemand) Demand(context.Context, bool) ([]Demand, error) { return f.demand, nil }

// doctorOver sees one instance of the executor "up", and one of "fenced", which is cordoned.
func doctorOver(demand []Demand, now time.Time) Doctor {
	rules := &shard.Rules{Cordons: map[shard.Cordon]bool{{Executor: "fenced"}: true}}
	rosters, one := &engine.RosterSet{}, []message.Instance{{ID: "a", Handlers: []string{"bill"}}}
	for number := range ident.GatewayShards {
		rosters.Put(&message.Roster{Shard: number, At: now, Executors: map[string][]message.Instance{"up": one, "fenced": one}})
	}
	return Doctor{Jobs: fixedDemand{demand: demand}, Rosters: rosters, Rules: func() *shard.Rules { return rules }}
}

func TestDoctorSaysWhatJobsLackAndNoGroupHidesAnother(t *testing.T) {
	bill := job.Requirements{Handler: "bill"}
	demand := []Demand{
		{"down", "a", bill, 2, "one"}, {"down", "a", job.Requirements{Handler: "mail"}, 1, "two"}, {"fenced", "a", bill, 1, "three"},
		{"up", "a", bill, 1, "sound"}, {"up", "a", job.Requirements{Handler: "bill", Selector: map[string]string{"zone": "east"}}, 1, "four"},
	}
	for n := range 2 * maxFindingsPerGroup {
		demand = append(demand, Demand{"up", "b", job.Requirements{Handler: fmt.Sprint(n)}, 1, "many"})
	}
	now, d := time.Now(), diagnosis{perGroup: map[[2]string]int{}}
	err := doctorOver(append(demand, Demand{"up", "c", job.Requirements{Handler: "typo"}, 1, "five"}), now).checkInstances(t.Context(), &d, now)
	text := fmt.Sprint(d.Findings)
	for _, want := range []string{"down is connected. 3 jobs", "each is cordoned", "zone:east", "group b has more", `offers the handler "typo". The job five`} {
		if !strings.Contains(text, want) || len(d.Findings) != 5+maxFindingsPerGroup || err != nil {
			t.Errorf("%s lacks %q: %v", text, want, err)
		}
	}
}

func TestAnOfflineExecutorIsToldToItsJobsChannelsUnlessAllAreMuted(t *testing.T) {
	now := time.Now()
	troubles, _ := (&Troubles{Rosters: doctorOver(nil, now).Rosters}).offline([]Demand{
		{"down", "a", job.Requirements{Channels: []string{"pager"}}, 1, ""}, {"down", "a", job.Requirements{Channels: []string{"quiet"}, Mute: true}, 1, ""},
		{"idle", "a", job.Requirements{Mute: true}, 1, ""}, {"up", "a", job.Requirements{}, 1, ""},
	}, now)
	if len(troubles) != 2 || troubles[0].Muted || !slices.Equal(troubles[0].Channels, []string{"pager"}) || len(troubles[0].Groups) != 1 || !troubles[1].Muted {
		t.Errorf("got %+v", troubles)
	}
}

func TestAFullExecutorIsOneFindingForEachGroup(t *testing.T) {
	bill, mail := job.Requirements{Handler: "bill"}, job.Requirements{Handler: "mail"}
	now := time.Now()
	doctor := doctorOver([]Demand{{"up", "a", bill, 1, "one"}, {"up", "a", job.Requirements{Handler: "bill", Mute: true}, 1, "two"}, {"up", "b", mail, 1, "three"}}, now)
	doctor.Rosters.Put(&message.Roster{Shard: ident.GatewayShard("up"), Sequence: 1, At: now, Executors: map[string][]message.Instance{"up": {
		{ID: "a", Handlers: []string{"bill", "mail"}, Concurrency: 2, Load: 2},
		{ID: "b", Handlers: []string{"bill"}, Concurrency: 2, Draining: true},
		{ID: "c", Handlers: []string{"mail"}, Concurrency: 2, Load: 1},
	}}})
	d := diagnosis{perGroup: map[[2]string]int{}}
	err := doctor.checkInstances(t.Context(), &d, now)
	if err != nil || len(d.Findings) != 1 || d.Findings[0].Check != "capacity" || !strings.Contains(d.Findings[0].Detail, "The job one") {
		t.Errorf("got %+v: %v", d.Findings, err)
	}
}
