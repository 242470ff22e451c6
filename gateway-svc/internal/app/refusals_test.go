package app

import (
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestARefusalIsForgottenADayAfterItsLastRepeat(t *testing.T) {
	var list refusalList
	for i, host := range []string{"a", "b", "a"} {
		list.add(api.RefusedConnection{Host: host, Reason: "no", Count: 1, LastAt: noon.Add(time.Duration(i) * time.Hour)})
	}
	want := []api.RefusedConnection{{Host: "a", Reason: "no", Count: 2, LastAt: noon.Add(2 * time.Hour)}}
	if got := list.current(noon.Add(25*time.Hour + time.Second)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRefusalsAreBoundedAndOneHostCannotPushOutTheOthers(t *testing.T) {
	var list refusalList
	refuse := func(host, reason string) {
		list.add(api.RefusedConnection{Host: host, Reason: reason, Count: 1, LastAt: noon})
	}
	refuse("quiet", "no")
	for i := range 1000 {
		refuse("noisy", strconv.Itoa(i))
	}
	if got := list.current(noon); len(got) != maxRefusalsOfHost+1 || got[0].Reason != "999" || got[maxRefusalsOfHost].Host != "quiet" {
		t.Errorf("got %+v", got)
	}
	for i := range 1000 {
		refuse(strconv.Itoa(i), "no")
	}
	if got := list.current(noon); len(got) != maxRefusals || got[0].Host != "999" || got[maxRefusals-1].Host != "900" {
		t.Errorf("got %+v", got)
	}
}
