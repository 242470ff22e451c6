package alerts

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestGroupsAreTakenAsPeopleTypeThem(t *testing.T) {
	for entry, want := range map[string]bool{
		"*": true, "orders": true, "billing, orders": true, "billing,orders": true, "billing，orders": true, " orders ": true,
		"billing": false, "billing, refunds": false,
	} {
		var faults fault.Fields
		checkGroups(&faults, []string{entry})
		channel := Channel{Channel: api.Channel{Name: "ops", Groups: []string{entry}}}
		if got := channel.subscribesTo(api.Trouble{Groups: []string{"orders"}}); got != want || faults.Err() != nil {
			t.Errorf("%q takes it: %t, %v", entry, got, faults.Err())
		}
	}
	for _, entry := range []string{"", " , ", "bill*", "billing/orders"} {
		var faults fault.Fields
		checkGroups(&faults, []string{entry})
		if faults.Err() == nil {
			t.Errorf("%q is taken for a group", entry)
		}
	}
}
