package console

import (
	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
)

func (s *server) audit(r *request) (_ page, err error) {
	var entries api.Page[api.AuditEntry]
	if !r.filtersOnUnreadableGroup() {
		entries, err = s.Audit.List(r.ctx, r.caller, audit.Filter{
			Paging: r.paging(), Subject: r.Query("subject"), Actor: r.Query("actor"), Group: r.Query("group"),
		})
	}
	return page{Template: "audit", Title: r.T("Audit log"), Data: entries, Refresh: 2 * defaultRefresh}, err
}
