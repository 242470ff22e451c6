package admin_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestEachTableTakesItsLastRowAndRefusesTheNext(t *testing.T) {
	t.Parallel()
	n, ctx := startOnSQLite(t), t.Context()
	for _, c := range []struct {
		table, row string
		// filler leaves room for one.
		filler  int
		add     func(name string) error
		refusal string
	}{
		{"users", `i, '', '', false, 1, 1`, 9998, func(name string) error {
			return errOf(n.admin.CreateUser(ctx, api.UserRequest{Name: name}))
		}, "there can be 10000 users"},
		{"tokens", `'admin', i, i, 1, 9e15`, 99, func(name string) error {
			return errOf(n.admin.CreateToken(ctx, api.TokenRequest{Name: name}))
		}, "a user can have 100 tokens"},
		{"integration_keys", `i, i, '[]', '[]', '[]', 1, NULL`, 998, func(name string) error {
			return errOf(n.admin.CreateKey(ctx, api.KeyRequest{Name: name, Executors: []string{"e"}}))
		}, "there can be 1000 keys"},
		{"alert_hosts", `i`, 999, func(name string) error {
			return errOf(n.admin.AllowHost(ctx, name+".test", ""))
		}, "there are 1000 allowed hosts"},
		{"alert_channels", `i, '{}'`, 199, func(name string) error {
			return errOf(n.admin.PutChannel(ctx, api.Channel{Name: name, Type: api.ChannelSlack, URL: "https://last.test"}, ""))
		}, "there are 200 channels"},
	} {
		n.exec(t, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO %s SELECT %s FROM n`, c.filler, c.table, c.row))
		check(t, c.add("last"))
		wantProblem(t, c.add("next"), http.StatusConflict, c.refusal)
	}
}

func TestScopesSecretsAndRotationsAreBounded(t *testing.T) {
	t.Parallel()
	n, ctx := startOnSQLite(t), t.Context()
	const tooMany = "there are 1001; the most is 1000"
	wantProblem(t, errOf(n.admin.CreateUser(ctx, api.UserRequest{Name: "u", Roles: slices.Repeat([]api.Grant{{Group: "g", Role: "viewer"}}, 1001)})),
		http.StatusBadRequest, tooMany)
	wantProblem(t, errOf(n.admin.CreateKey(ctx, api.KeyRequest{Name: "k", Executors: slices.Repeat([]string{"e"}, 1001)})), http.StatusBadRequest, tooMany)
	wantProblem(t, errOf(n.admin.CreateUser(ctx, api.UserRequest{Name: "u", Password: strings.Repeat("x", 1025)})), http.StatusBadRequest, "12 to 1024 characters")
	for range 10 {
		check(t, errOf(n.admin.RotateKey(ctx, "default", api.RotateKeyRequest{})))
	}
	wantProblem(t, errOf(n.admin.RotateKey(ctx, "default", api.RotateKeyRequest{})), http.StatusConflict, "10 former secrets")
}

func TestWhatIsTooLargeOrNoTextIsRefusedAndAStrangersBodyIsNotAwaited(t *testing.T) {
	t.Parallel()
	n, stranger := startOnSQLite(t), &client.Client{}
	// None of these bodies ever comes.
	for address, status := range map[string]int{n.url + "/api/v1/apply": http.StatusRequestEntityTooLarge, n.console + "/new-job": http.StatusSeeOther} {
		body, _ := io.Pipe()
		defer body.Close()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, body)
		check(t, err)
		request.ContentLength = 64<<20 + 1
		request.Header.Set("Authorization", "Bearer "+n.admin.Token)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		equal(t, roundTrip(t, request).status, status)
	}

	unsized, err := http.NewRequestWithContext(t.Context(), http.MethodPost, n.url+"/api/v1/login", io.MultiReader(strings.NewReader(strings.Repeat(" ", 16<<10+1))))
	check(t, err)
	wantProblem(t, roundTrip(t, unsized).problem(t), http.StatusRequestEntityTooLarge, "larger than 16 KiB")
	n.browse(t, stranger, "/login", url.Values{"password": {strings.Repeat("x", 64<<10)}}, http.StatusBadRequest, "larger than 64 KiB")
	n.browse(t, n.admin, "/new-job", url.Values{"runbook": {strings.Repeat("x", 1<<20)}}, http.StatusBadRequest, "larger than 1,024 KiB")
	for path, form := range map[string]url.Values{"/jobs/%FF": nil, "/settings/audit?actor=%FF": nil, "/settings/users/new": {"name": {"\xff"}}} {
		n.browse(t, n.admin, path, form, http.StatusBadRequest, "not UTF-8")
	}
}

func TestOneUserCannotTakeEveryLiveStream(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	var streams []io.Closer
	firstEvent := func(as *client.Client) string {
		request := n.consoleRequest(t, as, "/settings", nil)
		request.Header.Set("Accept", "text/event-stream")
		response, err := http.DefaultTransport.RoundTrip(request) //nolint:bodyclose // It ends with the test's context.
		check(t, err)
		streams = append(streams, response.Body)
		line, err := bufio.NewReader(response.Body).ReadString('\n')
		check(t, err)
		return line
	}
	const live, notLive = "event: content\n", "event: stale\n"
	other := n.addUser(t, "other", "", "")
	for range 100 {
		equal(t, firstEvent(n.admin), live)
	}
	equal(t, firstEvent(n.admin), notLive)
	equal(t, firstEvent(other), live)
	check(t, streams[0].Close())
	testserver.Eventually(t, 90*time.Second, func() error {
		if got := firstEvent(n.admin); got != live {
			return fmt.Errorf("after a page was closed: %s", got)
		}
		return nil
	})
}
