package command

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// splitByShard returns a Save for each shard that the call has jobs of, in the order of the shards.
func splitByShard(call control.Save, shards int, rollback bool) []shard.Request {
	byShard := map[int]*shard.Request{}
	requestFor := func(id string) *shard.Request {
		number := ident.JobShard(id, shards)
		if byShard[number] == nil {
			byShard[number] = &shard.Request{
				Shard: number, Kind: shard.Save, CreateOnly: call.CreateOnly, OnlyExecutor: call.OnlyExecutor,
				Versions: map[string]int64{}, Rollback: rollback, AllowedGroups: job.EncodeAllowedGroups(call.AllowedGroups),
			}
		}
		if version := call.Versions[id]; version != 0 {
			byShard[number].Versions[id] = version
		}
		return byShard[number]
	}
	for i := range call.Jobs {
		request := requestFor(call.Jobs[i].ID)
		request.Jobs = append(request.Jobs, call.Jobs[i])
	}
	for _, id := range call.Delete {
		request := requestFor(id)
		request.Deletes = append(request.Deletes, id)
	}
	requests := make([]shard.Request, 0, len(byShard))
	for _, number := range slices.Sorted(maps.Keys(byShard)) {
		requests = append(requests, *byShard[number])
	}
	return requests
}

// twoPhaseChange returns the change that prepares the saves and then makes them.
// A document is sent twice only if it has a masked secret.
func twoPhaseChange(call control.Save, saves []shard.Request) multiShardChange {
	digest := declarationDigest(call)
	var newCalendars []string
	for _, doc := range call.Calendars {
		newCalendars = append(newCalendars, doc.Name)
	}
	parts := multiShardChange{finishes: saves}
	for _, save := range saves {
		reservation := &shard.Reservation{Saves: save.SavedJobs(), Deletes: save.Deletes, UsesCalendars: save.Calendars(), Digest: digest}
		prepare := shard.Request{
			Shard: save.Shard, Kind: shard.Prepare, Reservation: reservation, NewCalendars: newCalendars,
			CreateOnly: save.CreateOnly, OnlyExecutor: save.OnlyExecutor, Versions: save.Versions, Deletes: save.Deletes,
		}
		for i := range save.Jobs {
			if job.HasMask(save.Jobs[i]) {
				prepare.Jobs = append(prepare.Jobs, save.Jobs[i])
			}
		}
		parts.prepares = append(parts.prepares, prepare)
	}
	return parts
}

// declarationDigest is the same for all replicas of an executor, and empty for a call that is no plain declaration.
func declarationDigest(call control.Save) string {
	if call.OnlyExecutor == "" || len(call.Versions) > 0 {
		return ""
	}
	call.Origin = control.Origin{}
	encoded, _ := json.Marshal(call) // It came as JSON.
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:])
}
