// Package upgrade_test holds the present build to what each release wrote and said. A
// release's folder in testdata is recorded once, by `make record`, and never changed.
package upgrade_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// The secrets in every release's data. Nothing but these tests has them.
const (
	adminPassword = "the admin's old password"
	userPassword  = "李明的旧密码 with a space"
	firstKey      = "the-first-integration-key"
	retiredKey    = "billing-key-before-rotation"
	billingKey    = "billing-key-after-rotation"
)

// eachRelease runs a test on the folder of every release, side by side.
func eachRelease(t *testing.T, run func(t *testing.T, folder string)) {
	t.Parallel()
	folders := harness.Must(filepath.Glob("testdata/[0-9]*"))(t)
	if len(folders) == 0 {
		t.Fatal("testdata has no release")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			run(t, folder)
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// parse keeps numbers as they are written, since tokens do not fit a float.
func parse[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %.500s", err, data)
	}
	return value
}

func load[T any](t *testing.T, folder, name string) T {
	t.Helper()
	return parse[T](t, harness.Must(os.ReadFile(filepath.Join(folder, name)))(t))
}

// encode returns one line of JSON, with its newline.
func encode(t *testing.T, value any) []byte {
	t.Helper()
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	check(t, encoder.Encode(value))
	return line.Bytes()
}

// send makes a request such as "GET /healthz", with none of the client library's help.
func send(t *testing.T, url, request string, header map[string]string, body string) (status int, contentType string, reply []byte) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	outgoing := harness.Must(http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body)))(t)
	for name, value := range header {
		outgoing.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(outgoing)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Content-Type"), harness.Must(io.ReadAll(response.Body))(t)
}
