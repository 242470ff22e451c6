package job

// TroubleKind says what is wrong with a job. It is stored. Missed deadlines and offline executors
// are troubles to the API too, but are worked out on each look, and so have no kind here.
type TroubleKind string

// The kinds of trouble.
const (
	// TroubleFailed: an execution failed for good, and none has succeeded since.
	TroubleFailed TroubleKind = "failed"
	// TroubleMissed: a slot was a misfire or was skipped, and no execution has succeeded since.
	TroubleMissed TroubleKind = "missed"
	// TroubleUnstopped: a handler still runs long after it was told to stop.
	TroubleUnstopped TroubleKind = "unstopped"
	// TroubleSilent: an instance that may be running an attempt is frozen or cut off.
	TroubleSilent TroubleKind = "silent"
)
