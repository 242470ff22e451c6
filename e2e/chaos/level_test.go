package chaos_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/chaos"
)

func TestGrowthPastTheSlackIsNotLevel(t *testing.T) {
	before, most := chaos.Vitals{Heap: 8192, Goroutines: 50, Pooled: 4, Descriptors: 20}, chaos.Vitals{Heap: 14336, Goroutines: 66, Pooled: 14, Descriptors: 28}
	if err := chaos.Level(before, most); err != nil {
		t.Error(err)
	}
	for what, leak := range map[string]func(*chaos.Vitals){
		"heap":              func(v *chaos.Vitals) { v.Heap++ },
		"goroutines":        func(v *chaos.Vitals) { v.Goroutines++ },
		"database":          func(v *chaos.Vitals) { v.Pooled++ },
		"other connections": func(v *chaos.Vitals) { v.Descriptors++ },
	} {
		after := most
		leak(&after)
		if err := chaos.Level(before, after); !strings.Contains(fmt.Sprint(err), what) {
			t.Errorf("a leak of %s gives %v", what, err)
		}
		if floor := after.Least(most); floor != most {
			t.Errorf("after a passing rise of %s the floor is %+v", what, floor)
		}
	}
}
