package api

import "time"

// MaxAffectedJobs bounds the jobs that ZoneData lists.
const MaxAffectedJobs = 10_000

// ZoneRelease is a release of IANA's time zone database.
type ZoneRelease struct {
	Release  string    `json:"release" doc:"Its name, such as 2026f."`
	Date     time.Time `json:"date" doc:"When it was packaged."`
	LoadedAt time.Time `json:"loadedAt,omitzero" required:"false" doc:"When it came into force."`
	LoadedBy string    `json:"loadedBy,omitempty" doc:"hotaru, if it came with the program."`
}

// ZoneData is the release in force, and what it changed.
type ZoneData struct {
	ZoneRelease
	Previous string        `json:"previous,omitempty" doc:"The release that it replaced."`
	Changes  []ZoneChange  `json:"changes" doc:"The zones whose time it changed, from when it was loaded."`
	Jobs     []AffectedJob `json:"jobs" doc:"The jobs that read local time in those zones, by id. Only those that the caller may read."`
	MoreJobs bool          `json:"moreJobs,omitempty" doc:"Set if there may be more than the 10,000 that are listed."`
}

// ZoneChange is the first difference in one zone between two releases.
type ZoneChange struct {
	Zone      string    `json:"zone"`
	From      time.Time `json:"from"`
	OldOffset string    `json:"oldOffset" doc:"Such as -08:00."`
	NewOffset string    `json:"newOffset"`
}

// AffectedJob is a job whose zone has new rules.
type AffectedJob struct {
	ID      string    `json:"id"`
	Group   string    `json:"group"`
	Zone    string    `json:"zone"`
	OldSlot time.Time `json:"oldSlot,omitzero" required:"false" doc:"The first slot that moves. It is absent if none of the first 100 after the change does."`
	NewSlot time.Time `json:"newSlot,omitzero" required:"false" doc:"Where that slot moves to."`
}

// LoadZonesRequest puts newer zone data in force on every node.
type LoadZonesRequest struct {
	Archive string `json:"archive" required:"true" doc:"In base64, a zip file with tzdata.zi and the compiled zones, such as the wheel of PyPI's package tzdata."`
	DryRun  bool   `json:"dryRun,omitempty" doc:"Only say what would change."`
	Reason  string `json:"reason,omitempty"`
}

// LoadedZones is what a load did, or would do.
type LoadedZones struct {
	ZoneData
	Outcome Outcome `json:"outcome" enum:"updated,unchanged" doc:"unchanged if that release was in force already."`
}

// ZoneArchive is the zone data in force, for a program that reads local times as Hotaru does.
type ZoneArchive struct {
	Release string `json:"release"`
	Archive string `json:"archive,omitempty" doc:"A zip file in base64. It is absent if the caller has that release."`
}
