package spec

// Calendar says on which days the jobs that name it do not run. A day is written
// 2027-02-05, and a range of days 2027-02-05..2027-02-12.
type Calendar struct {
	Name        string   `json:"name,omitempty" doc:"Limits as for a job's id."`
	Description string   `json:"description,omitempty"`
	Weekend     []string `json:"weekend,omitempty" maxItems:"7" doc:"The days of each week that are excluded, such as saturday or sat."`
	Excluded    []string `json:"excluded,omitempty" maxItems:"10000" doc:"Days and ranges of days that are excluded."`
	Working     []string `json:"working,omitempty" maxItems:"10000" doc:"Days and ranges of days that are not excluded, whatever weekend and excluded say."`

	// These two are no part of the stored document.
	Version         int64 `json:"version,omitempty" readOnly:"true" doc:"Rises with each edit. It is ignored in a request."`
	ExpectedVersion int64 `json:"expectedVersion,omitempty" writeOnly:"true" doc:"If it is given and the calendar is at another version, the answer is 409. -1 expects no calendar."`
}
