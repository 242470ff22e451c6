package sqlstore

import (
	"encoding/json"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxCoded bounds what a caller or a receiver can add to a row. A longer message is stored in English alone.
const maxCoded = 16 << 10

// encodeCoded returns the value of the column that has a message's code and arguments.
func encodeCoded(message text.Message) string {
	encoded, _ := json.Marshal(message) // It has only strings.
	if message.Code == "" || len(encoded) > maxCoded {
		return ""
	}
	return string(encoded)
}

// decodeCoded returns the code of a stored sentence, if it has one. During an upgrade a node of
// 0.1.0 may replace the sentence and leave the column, so the column counts only if its English is the same.
func decodeCoded(english string, column []byte) api.Coded {
	var message text.Message
	if json.Unmarshal(column, &message) != nil || message.Text != english {
		return api.Coded{}
	}
	return message.Coded.View()
}
