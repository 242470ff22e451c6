package main

import (
	"strings"
	"testing"
	"time"
)

func TestCostsAreListedLongestFirstAndTheSmallOnlyInTheSum(t *testing.T) {
	var out strings.Builder
	printCosts(&out, []cost{{"computes", time.Second, 3 * time.Second}, {"small", time.Second, time.Second}, {"waits", time.Minute, time.Second}})
	const want = `
   wall     CPU  (seconds)
   60.0     1.0  waits
    1.0     3.0  computes
   62.0     5.0  in all
`
	if out.String() != want {
		t.Errorf("got:%s\nwant:%s", &out, want)
	}
}
