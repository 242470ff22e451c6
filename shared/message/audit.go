package message

import "encoding/json"

// AuditValue returns a value as an audit entry has it. Nil is absent.
func AuditValue(value any) json.RawMessage {
	if encoded, isEncoded := value.(json.RawMessage); isEncoded {
		return encoded
	}
	encoded, _ := json.Marshal(value) // These are plain data.
	if string(encoded) == "null" {
		return nil
	}
	return encoded
}
