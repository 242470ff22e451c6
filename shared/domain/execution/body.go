package execution

import (
	"encoding/json"
	"fmt"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// Body returns the stored form of all that is not a column.
func (e *Execution) Body() ([]byte, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return nil, fmt.Errorf("encode execution %s: %w", e.ID, err)
	}
	return body, nil
}

// WithBody returns the execution that has e's columns and that body. A corrupt
// body gives one that is Unreadable, so that it spoils no list and no shard.
func (e *Execution) WithBody(body []byte) *Execution {
	whole := *e
	// A body such as {} parses, and would pass for work that has yet to start.
	if err := json.Unmarshal(body, &whole); err != nil || whole.Job == "" {
		whole = *e
		whole.Why = NewWhy(Corrupt, text.New("execution-record-unreadable", "its stored record cannot be read"))
	}
	return &whole
}

// Unreadable reports whether nothing is known of the execution but its columns.
func (e *Execution) Unreadable() bool { return e.Reason == Corrupt && len(e.Items) == 0 }
