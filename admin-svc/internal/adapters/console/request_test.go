package console

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func requestIn(languages string) *request {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set("Accept-Language", languages)
	return newRequest(httptest.NewRecorder(), r, tzdb.BuiltIn)
}

func TestTheLanguageFollowsTheBrowser(t *testing.T) {
	for header, want := range map[string]string{"": "en", "de": "en", "zh-CN,zh;q=0.9,en;q=0.8": "zh", "en-GB,zh;q=0.5": "en", "nonsense;;": "en"} {
		if got := requestIn(header).Language; got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
	}
}

func TestALoginLeadsOnlyToPagesOfTheConsole(t *testing.T) {
	for _, elsewhere := range []string{"", "jobs", "https://example.invalid/", "//example.invalid", `/\example.invalid`, "/\t/example.invalid", "javascript:x"} {
		if got := localPath(elsewhere); got != "/" {
			t.Errorf("%q leads to %q", elsewhere, got)
		}
	}
	if own := "/jobs/a%23b?span=day"; localPath(own) != own {
		t.Errorf("%q leads to %q", own, localPath(own))
	}
}
