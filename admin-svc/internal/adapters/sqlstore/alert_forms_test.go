package sqlstore

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func wantSameJSON[T any](t *testing.T, stored string, through func(T) T) {
	t.Helper()
	var form T
	check(t, json.Unmarshal([]byte(stored), &form))
	again, err := json.Marshal(through(form))
	check(t, err)
	equal(t, string(again), stored)
}

func TestTheStoredFormsKeepTheirKeys(t *testing.T) {
	const at = `"2030-01-01T00:00:00Z"`
	wantSameJSON(t, `{"name":"a","type":"email","url":"b","secret":"c","username":"d","from":"e","to":["f"],"ehlo":"g","groups":["h"],`+
		`"kinds":["failed"],"createdAt":`+at+`,"version":2,"id":"i"}`,
		func(s storedChannel) storedChannel { return newStoredChannel(s.channel()) })
	wantSameJSON(t, `{"trouble":{"id":"a","kind":"failed","job":"b","executor":"c","groups":["d"],"since":`+at+`,"resolvedAt":`+at+`,`+
		`"count":1,"detail":"e","execution":"f","owner":"g","runbook":"h","channels":["i"],"muted":true},`+
		`"openedAt":`+at+`,"clearSince":`+at+`,"closedAt":`+at+`,"relapses":2,"told":["j"]}`,
		func(s storedTracked) storedTracked { return newStoredTracked(s.tracked()) })
}

func TestAStoredCodeCountsOnlyForItsOwnSentence(t *testing.T) {
	message := text.New("test", "said %s", "this")
	column := []byte(encodeCoded(message))
	equal(t, decodeCoded("said this", column), message.Coded.View())
	equal(t, decodeCoded("written by an older node", column), api.Coded{})
	equal(t, decodeCoded("said this", nil), api.Coded{})
	equal(t, encodeCoded(text.New("test", "%s", strings.Repeat("x", maxCoded))), "")
}
