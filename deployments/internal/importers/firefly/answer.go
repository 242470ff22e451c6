package firefly

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	maxAnswerBytes = 64 << 20
	// maxValues bounds the decoder's memory, since a value of two bytes costs it up to a hundred.
	maxValues = 50 * importers.MaxJobs
)

// ParseJobs returns the jobs in an answer of Firefly's, each as its fields.
func ParseJobs(answer []byte) ([]map[string]string, error) {
	var list struct {
		Jobs []map[string]any `json:"jobs"`
	}
	if err := decode(answer, &list); err != nil {
		return nil, err
	}
	if list.Jobs == nil {
		return nil, fault.New(fault.NotFound, "", "that is not Firefly's API: its answer has no list of jobs")
	}
	if len(list.Jobs) > importers.MaxJobs {
		return nil, fault.New(fault.Invalid, "", "Firefly has more than %d jobs", importers.MaxJobs)
	}
	jobs := make([]map[string]string, len(list.Jobs))
	for i, fields := range list.Jobs {
		jobs[i] = map[string]string{}
		for key, value := range fields {
			if value != nil {
				jobs[i][key] = fmt.Sprint(value)
			}
		}
	}
	return jobs, nil
}

func decode(answer []byte, into any) error {
	switch {
	case len(answer) > maxAnswerBytes:
		return fault.New(fault.Invalid, "", "Firefly's answer is larger than %d MiB", maxAnswerBytes>>20)
	case bytes.Count(answer, []byte(","))+bytes.Count(answer, []byte("["))+bytes.Count(answer, []byte("{")) > maxValues:
		return fault.New(fault.Invalid, "", "Firefly's answer has more than %d values, going by its punctuation", maxValues)
	}
	decoder := json.NewDecoder(bytes.NewReader(escapeControls(answer)))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fault.New(fault.NotFound, "", "that is not Firefly's API: its answer is not the JSON expected: %v", err)
	}
	return nil
}

// escapeControls repairs Firefly's JSON, which has tabs and line breaks bare in its strings.
func escapeControls(data []byte) []byte {
	fixed := make([]byte, 0, len(data))
	inString, escaped := false, false
	for _, b := range data {
		if inString && b < ' ' {
			fixed = fmt.Appendf(fixed, `\u%04x`, b)
			continue
		}
		fixed = append(fixed, b)
		inString, escaped = inString != (b == '"' && !escaped), b == '\\' && !escaped
	}
	return fixed
}
