package sqlstore

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func TestNoStoredTypeReachesATypeOfTheAPI(t *testing.T) {
	// An event is itself a contract. It waits in the outbox just as it will be published.
	seen := map[reflect.Type]bool{reflect.TypeFor[event.Execution](): true}
	var walk func(path string, of reflect.Type)
	walk = func(path string, of reflect.Type) {
		if of.PkgPath() == reflect.TypeFor[api.Job]().PkgPath() {
			t.Errorf("%s is an %s, so a change to the API would change what is stored", path, of)
			return
		}
		if seen[of] {
			return
		}
		seen[of] = true
		switch of.Kind() {
		case reflect.Struct:
			for i := range of.NumField() {
				walk(path+"."+of.Field(i).Name, of.Field(i).Type)
			}
		case reflect.Map:
			walk(path, of.Key())
			walk(path, of.Elem())
		case reflect.Pointer, reflect.Slice, reflect.Array:
			walk(path, of.Elem())
		default:
		}
	}
	for _, stored := range []any{
		shard.Shard{}, shard.Changes{}, shard.Snapshot{}, shard.CordonRecord{}, shard.ZoneRecord{},
		command.Decision{}, receipt.Receipt{}, journalEntry{},
	} {
		walk(fmt.Sprintf("%T", stored), reflect.TypeOf(stored))
	}
}

// A view converts these by their text, so each must be both what 0.1.0 stored and what the API has.
func TestStoredEnumerationsKeepTheirValues(t *testing.T) {
	for want, names := range map[string][2]any{
		"waiting": {execution.Waiting, api.Waiting}, "dispatched": {execution.Dispatched, api.Dispatched},
		"running": {execution.Running, api.Running}, "stopping": {execution.Stopping, api.Stopping},
		"succeeded": {execution.Succeeded, api.Succeeded}, "failed": {execution.Failed, api.Failed},
		"cancelled": {execution.Cancelled, api.Cancelled}, "skipped": {execution.Skipped, api.Skipped},
		"created": {job.Created, api.Created}, "updated": {job.Updated, api.Updated},
		"unchanged": {job.Unchanged, api.Unchanged}, "kept": {job.Kept, api.Kept},
	} {
		equal(t, "stored and shown", fmt.Sprint(names), fmt.Sprint([]string{want, want}))
	}
	const kinds = "[failed missed unstopped silent]"
	equal(t, "stored troubles", fmt.Sprint([]job.TroubleKind{job.TroubleFailed, job.TroubleMissed, job.TroubleUnstopped, job.TroubleSilent}), kinds)
	equal(t, "shown troubles", fmt.Sprint([]api.TroubleKind{api.TroubleFailed, api.TroubleMissed, api.TroubleUnstopped, api.TroubleSilent}), kinds)
}
