package receipt_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func TestTheCodeOfACauseIsStoredAndReported(t *testing.T) {
	for _, cause := range []text.Message{text.New("ended", "it ended with %d", 500), text.Plain("the handler's own")} {
		for _, change := range []receipt.Change{receipt.Refusal(cause), receipt.Failure(cause, time.Unix(1, 0))} {
			after, _ := receipt.Receipt{Attempt: ident.Attempt{Execution: 1, Nonce: 1}, Stage: receipt.Sent}.With(change)
			body, _ := json.Marshal(after)
			var stored receipt.Receipt
			if err := json.Unmarshal(body, &stored); err != nil {
				t.Fatal(err)
			}
			if got := stored.Reports()[0]; got.Error != cause.Text || !reflect.DeepEqual(got.Coded, cause.Coded) {
				t.Errorf("%s is reported as %+v", body, got)
			}
		}
	}
}
