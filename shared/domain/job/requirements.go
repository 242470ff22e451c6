package job

import (
	"encoding/json"
	"unique"

	"github.com/hotaru/hotaru/contracts/spec"
)

// Requirements is what a job needs of its executor, and whom to alert if no instance offers that. It is stored
// beside the document, so that the jobs with the same requirements can be counted.
type Requirements struct {
	Handler  string            `json:"handler"`
	Selector map[string]string `json:"selector,omitempty"`
	Channels []string          `json:"channels,omitempty"`
	Mute     bool              `json:"mute,omitempty"`
}

// RequirementsOf returns the JSON of a job's Requirements.
func RequirementsOf(doc spec.Job) string {
	encoded, _ := json.Marshal(Requirements{doc.Handler, doc.Dispatch.Selector, doc.Alerts.Channels, doc.Alerts.Mute}) // It is only text.
	return unique.Make(string(encoded)).Value()
}
