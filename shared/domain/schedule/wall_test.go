package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestAWallTimeIsShownNeverOnceOrTwiceAndIsAlwaysReached(t *testing.T) {
	for _, c := range []struct{ zone, wall, shown, reached string }{
		{"Asia/Kathmandu", "2030-01-01 00:00:00", "+05:45", "2030-01-01T00:00:00+05:45"},
		{"Europe/Berlin", "2030-03-31 02:30:00", "", "2030-03-31T03:00:00+02:00"},
		{"Europe/Berlin", "2030-10-27 02:30:00", "+02:00 +01:00", "2030-10-27T02:30:00+02:00"},
		{"America/Santiago", "2025-09-07 00:00:00", "", "2025-09-07T01:00:00-03:00"},
		{"America/Havana", "2025-11-02 00:00:00", "-04:00 -05:00", "2025-11-02T00:00:00-04:00"},
		{"Asia/Amman", "2021-10-29 00:00:00", "+03:00 +02:00", "2021-10-29T00:00:00+03:00"},
		{"Pacific/Apia", "2011-12-30 00:00:00", "", "2011-12-31T00:00:00+14:00"},
	} {
		zone, err := tzdb.BuiltIn().Load(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		wall, _ := time.Parse(time.DateTime, c.wall)
		var offsets []string
		for _, at := range schedule.Instants(wall, zone) {
			offsets = append(offsets, strings.TrimPrefix(at.Format(time.DateTime+"-07:00"), c.wall))
		}
		if reached := schedule.Reached(wall, zone).Format(time.RFC3339); strings.Join(offsets, " ") != c.shown || reached != c.reached {
			t.Errorf("%+v: shown at %v, reached at %s", c, offsets, reached)
		}
	}
}
