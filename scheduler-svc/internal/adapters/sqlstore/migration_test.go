package sqlstore

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/testserver"
)

// openFirstRelease opens the schema as 0.1.0 made it.
func openFirstRelease(t testing.TB, cfg database.Config) *database.DB {
	first := fstest.MapFS{}
	for _, name := range must(fs.Glob(migrations, "*/00001_*.sql")) {
		first[name] = &fstest.MapFile{Data: must(migrations.ReadFile(name))}
	}
	return must(database.Open(t.Context(), cfg, "scheduler", first))
}

const insertFirstReleaseJobs = `INSERT INTO jobs (job_key, id, document, version, job_group, executor, created_at, updated_at, updated_by,
		deleted_at, paused_at, paused_by, pause_reason, paused_until, retention, has_deadline, needs, reach, search_text, labels)
	SELECT job_key, CAST(job_key AS text), document, 2, 'default', 'e', 1, 1, '', 0, 0, '', '', 0, 0, 0, '', '', '', '' FROM given`

func TestTheUpgradeFillsTheScheduleColumnsAsASaveWould(t *testing.T) {
	const head = `{"id":"a","executor":"e","handler":"h"`
	cases := []struct {
		document string
		// want is the kind, zone, calendar and spread.
		want [4]string
	}{
		{head + `}`, [4]string{}},
		{head + `,"schedule":{"cron":"0 2 * * *","zone":"Asia/Shanghai","calendar":"节日","spread":"10m"}}`, [4]string{"cron", "Asia/Shanghai", "节日", "10m"}},
		{head + `,"schedule":{"every":"10s"}}`, [4]string{"every"}},
		{head + `,"schedule":{"delay":"1m","spread":"5s"}}`, [4]string{"delay", "", "", "5s"}},
		{head + `,"schedule":{"at":"2030-01-01T00:00:00Z"}}`, [4]string{"at"}},
		{head + `,"params":{"calendar":"no","delay":"no","schedule":"{\"cron\":1}","spread":"no","zone":"no"}}`, [4]string{}},
		{head + `,"params":{"nul":"\u0000\\\u0000"},"schedule":{"every":"1h","calendar":"\u003c\"}\\u0000"}}`, [4]string{"every", "", `<"}\u0000`}},
		{head + `,"schedule":{"spread`, [4]string{}},
		{head + `,"spread":"1s","schedule"`, [4]string{}},
	}
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		old := openFirstRelease(t, cfg)
		for key, c := range cases {
			must(old.Exec(t.Context(), `WITH given (job_key, document) AS (VALUES (CAST($1 AS bigint), $2)) `+insertFirstReleaseJobs, key, c.document))
			must(old.Exec(t.Context(), `INSERT INTO superseded_jobs VALUES ($1, 1, $2, 1, '')`, key, c.document))
		}
		must(0, old.Close())

		f := open(t, cfg)
		for key, c := range cases {
			var got [4]string
			var document, formerSpread string
			f.ok(f.db.Read.QueryRowContext(f.ctx, `
				SELECT schedule_kind, schedule_zone, schedule_calendar, jobs.schedule_spread, jobs.document, superseded_jobs.schedule_spread
				FROM jobs JOIN superseded_jobs USING (job_key) WHERE job_key = $1`, key).Scan(&got[0], &got[1], &got[2], &got[3], &document, &formerSpread))
			equal(t, "the columns of "+c.document, got, c.want)
			equal(t, "the document", document, c.document)
			equal(t, "the former spread of "+c.document, formerSpread, c.want[3])
			saved := searchColumnsOf(&job.Record{Document: c.document})
			equal(t, "a save of "+c.document, [4]string{saved.kind, saved.zone, saved.calendar, saved.spread}, c.want)
		}
	})
}

// BenchmarkUpgrade migrates 50,000 jobs from the schema of 0.1.0.
func BenchmarkUpgrade(b *testing.B) {
	for name, newConfig := range map[string]func(*testing.B) database.Config{
		"sqlite":   func(b *testing.B) database.Config { return database.Config{DataDir: b.TempDir()} },
		"postgres": func(b *testing.B) database.Config { return database.Config{URL: testserver.PostgresURL(b)} },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				cfg := newConfig(b)
				old := openFirstRelease(b, cfg)
				must(old.Exec(b.Context(), `WITH RECURSIVE given (job_key, document) AS (
					SELECT 1, $1 UNION ALL SELECT job_key + 1, document FROM given WHERE job_key < $2) `+insertFirstReleaseJobs, benchJob(9).Document, benchJobs))
				must(0, old.Close())
				b.StartTimer()
				open(b, cfg)
			}
		})
	}
}
