// Package event is the records of the Kafka topic hotaru.execution-events:
// CloudEvents 1.0 in structured JSON. execution.schema.json says the same for
// other languages.
//
// A job's events share a key, and so a partition and an order. A record may come
// more than once, always with the same ID.
package event

import (
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// TypePrefix is followed by the execution's state to make an event's type.
const TypePrefix = "hotaru.execution."

// DataSchema is the version of an event's data. It stays while fields and values
// are only added. A consumer must not read the data of an event that has another.
const DataSchema = "urn:hotaru:execution:1"

// Execution says that an execution was created, or has changed its state, its
// reason or its number of attempts.
type Execution struct {
	SpecVersion string `json:"specversion"`
	// ID is "<execution>.<revision>".
	ID     string `json:"id"`
	Source string `json:"source"`
	Type   string `json:"type"`
	// Subject is the job.
	Subject string `json:"subject"`
	// Time is when Hotaru learnt of the change. Data has when things happened.
	Time       time.Time `json:"time"`
	DataSchema string    `json:"dataschema"`
	Data       Data      `json:"data"`
}

// Data is the execution after the change. It never has parameters.
type Data struct {
	api.Execution
	// Revision counts the events of the execution, from 1, with no gaps.
	Revision int `json:"revision"`
	// Attempts counts those of all items.
	Attempts int `json:"attempts"`
}

// New returns the event for data.
func New(data Data, at time.Time) Execution {
	data.Coded = api.Coded{} // Its arguments would repeat the detail in every event.
	data.Params = nil
	return Execution{
		SpecVersion: "1.0", ID: data.ID + "." + strconv.Itoa(data.Revision), Source: "/hotaru/scheduler",
		Type: TypePrefix + string(data.State), Subject: data.Job, Time: at, DataSchema: DataSchema, Data: data,
	}
}
