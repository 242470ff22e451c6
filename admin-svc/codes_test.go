package admin_test

import (
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
)

func (n *node) browseInChinese(t *testing.T, path string, form url.Values, shown string) {
	t.Helper()
	request := n.consoleRequest(t, n.admin, path, form)
	request.Header.Set("Accept-Language", "zh-CN")
	if page := html.UnescapeString(roundTrip(t, request).body); !strings.Contains(page, shown) {
		t.Errorf("%s lacks %q: %s", path, shown, page)
	}
}

func TestARefusalKeepsItsCodeFromTheAPIToTheAuditLogAndTheConsole(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	viewer := n.addUser(t, "ada", "viewer", "billing")
	want := api.Coded{Code: "user-forbidden", Args: []api.Message{
		{Text: "ada"},
		{Text: "read", Coded: api.Coded{Code: "permission-read"}},
		{Text: `group "100%s"`, Coded: api.Coded{Code: "subject-group", Args: []api.Message{{Text: "100%s"}}}},
	}}
	_, err := viewer.Jobs(client.JobFilter{Group: "100%s"}).Page(t.Context(), 1, "")
	equal(t, wantProblem(t, err, http.StatusForbidden, `user "ada" may not read group "100%s"`).Coded, want)
	equal(t, auditLog(t, n.admin, client.AuditFilter{Actor: "user:ada"})[0].Coded, want)
	n.browseInChinese(t, "/settings/audit", nil, `用户 "ada" 无权查看分组 "100%s"`)
	n.browseInChinese(t, "/settings/users/new", url.Values{"name": {"bob"}, "password": {"short"}}, "长度必须为 12 至")
}

func TestAFailedDeliveryKeepsItsCode(t *testing.T) {
	t.Parallel()
	n, ctx := startOnSQLite(t), t.Context()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	defer receiver.Close()
	n.browse(t, n.admin, "/settings/channels/allow", url.Values{"host": {receiver.Listener.Addr().String()}}, http.StatusSeeOther)
	n.browse(t, n.admin, "/settings/channels/edit", url.Values{"name": {"ops"}, "type": {"slack"}, "url": {receiver.URL}}, http.StatusSeeOther)
	delivery, err := n.admin.TestChannel(ctx, "ops")
	check(t, err)
	equal(t, delivery.Code, "notice-rejected")
	n.browseInChinese(t, "/settings/channels", nil, "通知被拒收：接收方返回 400 Bad Request")
	n.browseInChinese(t, "/cluster", nil, "告警渠道 ops 发送失败：通知被拒收：")
}
