package xxl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/message"
)

// A request is only built, so nothing is dialled.
func FuzzACallGoesToTheHostThatWasChecked(f *testing.F) {
	for _, address := range []string{"http://127.0.0.1:9999/", " https://[::1]/a%2Fb// ", "http://me@127.0.0.1", "http://127.0.0.1:0", "http://127.0.0.1?", "http:x"} {
		f.Add(fmt.Appendf(nil, `{"registryGroup":"EXECUTOR","registryKey":"billing","registryValue":%q}`, address))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_, address, err := decodeRegistration(body)
		if err != nil && !fault.Is(err, fault.Invalid) {
			t.Errorf("the refusal is %#v", err)
		}
		if address == nil {
			return
		}
		call, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address.String()+"/run", http.NoBody)
		if err != nil {
			t.Fatalf("%s is taken, and cannot be called: %v", address, err)
		}
		if to := call.URL; to.Hostname() != address.Hostname() || to.Port() != address.Port() || to.User != nil || to.Path != address.Path+"/run" {
			t.Errorf("a call to %s goes to %#v", address, to)
		}
	})
}

func FuzzACallbackHasOurResultsAsEncodingJSONReadsThem(f *testing.F) {
	f.Add(`[{"logId":4611686018427387905,"handleCode":500,"handleMsg":"a\u0000<br>"},null,{"logId":7,"handleCode":200}]`)
	f.Add(`[{"logId":"1"}]`)
	f.Add(`[] []`)
	f.Add(`[{},]`)
	f.Fuzz(func(t *testing.T, list string) {
		if strings.HasPrefix(strings.TrimSpace(list), "{") {
			t.Skip("it is tried in an object below")
		}
		var want []result
		valid := json.Unmarshal([]byte(list), &want) == nil && want != nil
		want = slices.DeleteFunc(want, func(r result) bool { return !r.LogID.Ours() })
		for i := range want {
			want[i].HandleMsg = message.CleanText(want[i].HandleMsg, message.MaxErrorBytes)
		}
		bodies := []string{list}
		if json.Valid([]byte(list)) {
			bodies = append(bodies, `{"callbackList":`+list+`}`)
		}
		for _, body := range bodies {
			if got, err := readCallback(bodyOf(body)); valid && (err != nil || !slices.Equal(got, want)) || !valid && !fault.Is(err, fault.Invalid) {
				t.Errorf("%q gave %+v, %v; encoding/json reads %+v, and its being valid is %t", body, got, err, want, valid)
			}
		}
	})
}

func FuzzOnlyJSONWithACodeIsAReply(f *testing.F) {
	f.Add([]byte(`{"code":200,"content":{"toLineNum":1}}`))
	f.Add([]byte(`[{"handleCode":500,"handleMsg":"not registered"}]`))
	f.Add([]byte(`[{"handleCode":200},{}]`))
	f.Add([]byte(`<html>200</html>`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if r, err := readReply(body); err == nil && (r.Code == 0 || !json.Valid(body) || !bytes.Contains(body, fmt.Append(nil, r.Code))) {
			t.Errorf("%q is taken as %+v", body, r)
		}
	})
}

func FuzzAReplyThatIsCutGivesTheStartOfItsLog(f *testing.F) {
	for kept := range uint16(40) {
		f.Add("a\"\\\n<账🧾\x00 and more", kept)
	}
	f.Fuzz(func(t *testing.T, log string, kept uint16) {
		const opening = `{"code":200,"content":{"logContent":`
		log = strings.ToValidUTF8(log, "?")
		quoted, _ := json.Marshal(log) // Text always encodes.
		rest := string(quoted) + `,"isEnd":true}}`
		got := startOfLog([]byte(opening + rest[:min(len(rest), int(kept))]))
		// No byte takes more than six to write.
		if least := min(len(log), int(kept)/6-1); len(got) < least || !strings.HasPrefix(log, strings.TrimRight(got, string(utf8.RuneError))) {
			t.Errorf("%d bytes of %s gave %q", kept, quoted, got)
		}
	})
}
