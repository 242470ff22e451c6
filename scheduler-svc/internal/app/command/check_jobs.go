package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// check returns the definitions of the jobs, or a fault that names all that is wrong.
// Groups and versions are left to the commit.
func (j Jobs) check(ctx context.Context, call control.Save, now time.Time) ([]*job.Definition, error) {
	var faults fault.Fields
	if len(call.Jobs) > control.MaxJobsPerSave {
		faults.AddMessage("jobs", tooManyInCall(len(call.Jobs)))
		return nil, faults.Err()
	}
	defs, errs := compileAll(call.Jobs, now, j.RulesCache.Zones())
	indexOf := make(map[string]int, len(call.Jobs))
	// Only a few jobs have to be compared with what is stored.
	var compare []int
	for i, doc := range call.Jobs {
		if errs[i] != nil {
			faults.Nest(jobPath(i), errs[i])
			continue
		}
		if first, twice := indexOf[doc.ID]; twice {
			faults.AddMessage(jobPath(i)+".id", repeatedID(doc.ID, first))
			continue
		}
		indexOf[doc.ID] = i
		if job.HasMask(doc) || defs[i].Schedule.CanFire(now) != nil {
			compare = append(compare, i)
		}
	}
	checkDeletions(call.Delete, indexOf, &faults)
	return defs, j.checkAgainstStored(ctx, call, defs, compare, faults, now)
}

// checkDeletions checks the ids that a call deletes. saved has the index of each job that the same call saves.
func checkDeletions(ids []string, saved map[string]int, faults *fault.Fields) {
	if len(ids) > control.MaxJobsPerSave {
		faults.AddMessage("delete", tooManyInCall(len(ids)))
		return
	}
	for i, id := range ids {
		path := fmt.Sprintf("delete[%d].id", i)
		faults.Nest("", job.CheckName(path, id))
		if index, both := saved[id]; both {
			faults.AddMessage(path, repeatedID(id, index))
		}
	}
}

func tooManyInCall(count int) text.Message {
	return text.New("save-too-many-jobs", "there are %d; the most in one call is %d", count, control.MaxJobsPerSave)
}

func repeatedID(id string, firstIndex int) text.Message {
	return text.New("save-id-repeated", "%q is also the id of %s", id, jobPath(firstIndex))
}

// checkPreconditions returns the refusal that committing the call would meet, if nothing changed until then.
func (j Jobs) checkPreconditions(ctx context.Context, call control.Save, stored map[string]*job.Record) error {
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		record := stored[id]
		if record.Deleted() && slices.Contains(call.Delete, id) {
			continue
		}
		guard := job.Precondition{Executor: call.OnlyExecutor, Groups: call.OnlyGroups, Version: call.Versions[id]}
		if err := guard.Check(record); err != nil {
			return err
		}
	}
	if len(call.Calendars) == 0 {
		return nil
	}
	calendars, err := j.Calendars.Calendars(ctx)
	if err != nil {
		return fmt.Errorf("read calendars: %w", err)
	}
	byName := make(map[string]*spec.Calendar, len(calendars))
	for i := range calendars {
		byName[calendars[i].Name] = &calendars[i]
	}
	for _, doc := range call.Calendars {
		if _, err := compareCalendar(doc, byName[doc.Name]); err != nil {
			return err
		}
	}
	return nil
}

// compileAll uses every core, since the caller waits and no shard has work from it yet.
func compileAll(docs []spec.Job, now time.Time, zones *tzdb.Data) ([]*job.Definition, []error) {
	const share = 1000
	defs, errs := make([]*job.Definition, len(docs)), make([]error, len(docs))
	var compilers sync.WaitGroup
	for first := 0; first < len(docs); first += share {
		compilers.Go(func() {
			for i := first; i < min(first+share, len(docs)); i++ {
				defs[i], errs[i] = job.Compile(docs[i], now, zones)
			}
		})
	}
	compilers.Wait()
	return defs, errs
}

// checkAgainstStored checks the jobs at some indexes, and returns their faults with those found before.
func (j Jobs) checkAgainstStored(
	ctx context.Context, call control.Save, defs []*job.Definition, indexes []int, faults fault.Fields, now time.Time,
) error {
	ids := make([]string, len(indexes))
	for n, i := range indexes {
		ids[n] = call.Jobs[i].ID
	}
	stored, err := j.readStored(ctx, ids)
	if err != nil {
		return err
	}
	for _, i := range indexes {
		doc, record := call.Jobs[i], stored[call.Jobs[i].ID]
		var old spec.Job
		isNew := record == nil || record.Deleted()
		if !isNew {
			old = record.Current().Job()
		}
		_, err := job.Unmask(doc, old)
		faults.Nest(jobPath(i), err)
		// A schedule that has run out may stay, so that a file can be applied again.
		if isNew || !call.CreateOnly && old.Schedule != doc.Schedule {
			faults.Nest(jobPath(i)+".schedule", defs[i].Schedule.CanFire(now))
		}
	}
	return faults.Err()
}

// readStored returns those of the jobs that exist or are deleted and not yet purged, by id.
func (j Jobs) readStored(ctx context.Context, ids []string) (map[string]*job.Record, error) {
	records, err := j.Query.Finder.JobsIncludingDeleted(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the jobs to be replaced: %w", err)
	}
	byID := make(map[string]*job.Record, len(records))
	for i := range records {
		byID[records[i].ID] = &records[i]
	}
	return byID, nil
}

func jobPath(i int) string { return fmt.Sprintf("jobs[%d]", i) }
