package alerts

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

func TestAMergedNoticeIsAsYoungAsItsNewestPart(t *testing.T) {
	var backlog []api.Notice
	for i, job := range []string{"a", "b", "c"} {
		trouble := api.Trouble{ID: job, Kind: api.TroubleFailed, Job: job}
		backlog = append(backlog, newNotice(api.NoticeAlert, "ops", []api.Trouble{trouble}, time.Unix(int64(i)*3600, 0)))
	}
	merged, replaced := mergeBacklog(backlog)
	if len(merged) != 1 || replaced != 3 || merged[0].Total != 3 || !merged[0].At.Equal(backlog[2].At) {
		t.Errorf("%d were replaced by %+v", replaced, merged)
	}
}
