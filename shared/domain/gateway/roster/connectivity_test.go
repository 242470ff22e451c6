package roster_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
)

func TestConnectivityFollowsTheEvidence(t *testing.T) {
	const long = time.Minute
	for name, c := range map[string]struct {
		before, want      roster.Connectivity
		unlisted, unheard time.Duration
		reachesBus        bool
	}{
		"listing ends any doubt":                  {before: roster.LeftOut, unheard: long, want: roster.Connected},
		"a silent bus shows that nobody lists":    {before: roster.Isolated, unlisted: long, unheard: long, reachesBus: true, want: roster.Connected},
		"a roster shows that others list":         {before: roster.Isolated, unlisted: long, reachesBus: true, want: roster.LeftOut},
		"no bus shows nothing":                    {before: roster.Connected, unlisted: long, unheard: long, want: roster.Isolated},
		"silence does not undo what it has heard": {before: roster.LeftOut, unlisted: long, unheard: long, reachesBus: true, want: roster.LeftOut},
	} {
		if got := c.before.Next(c.unlisted, c.unheard, c.reachesBus); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
