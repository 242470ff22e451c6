package api

// Coded is the form of a sentence for programs. A sentence may be reworded in any release, and its code stays.
// Both fields are absent for text that Hotaru did not write, such as a handler's error, and for what 0.1.0 stored.
type Coded struct {
	Code string    `json:"code,omitempty" doc:"Names the sentence beside it, such as job-not-found. It stays when the wording changes."`
	Args []Message `json:"args,omitempty" doc:"The values in that sentence, in an order that the code fixes."`
}

// Message is a sentence, or a part of one, in English and coded.
type Message struct {
	Text string `json:"text"`
	Coded
}
