package alerts

import (
	"maps"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
)

// mergeBacklog merges the first notices of a channel's backlog into an alert and then a recovery,
// after which the receiver knows what it would have after them all. It returns those, under the
// ids of the first, and how many notices they replace. It replaces none unless that saves one.
//
// It stops before a notice that would make either too long to list all its troubles.
func mergeBacklog(backlog []api.Notice) (merged []api.Notice, replaced int) {
	alerted, recovered := map[string]api.Trouble{}, map[string]api.Trouble{}
	for _, notice := range backlog {
		if notice.Total > len(notice.Troubles) || max(len(alerted), len(recovered))+notice.Total > maxListed {
			break
		}
		for _, trouble := range notice.Troubles {
			key := troubleKey(trouble)
			if notice.Type == api.NoticeRecovery {
				recovered[key] = trouble
				continue
			}
			alerted[key] = trouble
			delete(recovered, key) // It is back.
		}
		replaced++
	}
	// An alert and a recovery are what any one poll gives.
	if replaced <= 2 {
		return nil, 0
	}
	add := func(typ api.NoticeType, troubles map[string]api.Trouble) {
		if len(troubles) == 0 {
			return
		}
		place := backlog[len(merged)]
		// It has the time of the newest, so that none of its troubles is given up early.
		notice := newNotice(typ, place.Channel, slices.Collect(maps.Values(troubles)), backlog[replaced-1].At)
		notice.ID = place.ID
		merged = append(merged, notice)
	}
	add(api.NoticeAlert, alerted)
	add(api.NoticeRecovery, recovered)
	return merged, replaced
}
