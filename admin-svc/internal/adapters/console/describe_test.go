package console

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

var created = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestSchedulesAreDescribedInChinese(t *testing.T) {
	for _, c := range []struct {
		doc  spec.Schedule
		want string
	}{
		{spec.Schedule{Cron: "* * * * * *", Zone: "UTC"}, "每秒（UTC）。"},
		{spec.Schedule{Cron: "*/5 * * * * *", Zone: "UTC"}, "每 5 秒（UTC）。"},
		{spec.Schedule{Cron: "*/20 0-4 * * * *", Zone: "UTC"}, "每小时第 0 至 4 分钟内每 20 秒（UTC）。"},
		{spec.Schedule{Cron: "30 * * * * *", Zone: "UTC"}, "每分钟第 30 秒（UTC）。"},
		{spec.Schedule{Cron: "30 5,35 * * * *", Zone: "UTC"}, "每小时第 5、35 分的第 30 秒（UTC）。"},
		{spec.Schedule{Cron: "* * * * *", Zone: "UTC"}, "每分钟（UTC）。"},
		{spec.Schedule{Cron: "*/10 * * * *", Zone: "UTC"}, "每 10 分钟（UTC）。"},
		{spec.Schedule{Cron: "*/5 9-17 * * *", Zone: "UTC"}, "每天 09:00 至 17:59 之间每 5 分钟（UTC）。"},
		{spec.Schedule{Cron: "*/15 9-17 * * MON-FRI", Zone: "UTC"}, "每周一至周五，09:00 至 17:59 之间每 15 分钟（UTC）。"},
		{spec.Schedule{Cron: "*/5 9,14 * * *", Zone: "UTC"}, "每天 9、14 点内每 5 分钟（UTC）。"},
		{spec.Schedule{Cron: "*/25 * * * *", Zone: "UTC"}, "每小时第 0、25、50 分（UTC）。"},
		{spec.Schedule{Cron: "@hourly", Zone: "UTC"}, "每小时整点（UTC）。"},
		{spec.Schedule{Cron: "0 */3 * * *", Zone: "UTC"}, "每天 0、3、6、9、12、15、18、21 点整（UTC）。"},
		{spec.Schedule{Cron: "10 */3 * * *", Zone: "UTC"}, "每天 0、3、6、9、12、15、18、21 点的第 10 分（UTC）。"},
		{spec.Schedule{Cron: "0 0 2 * * *", Zone: "UTC"}, "每天 02:00（UTC）。"},
		{spec.Schedule{Cron: "15 30 9,17 * * SAT,SUN", Zone: "UTC"}, "每周六、周日 09:30:15、17:30:15（UTC）。"},
		{spec.Schedule{Cron: "@yearly", Zone: "UTC"}, "每年 1 月 1 日 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 0 1-3,11,22,L * *", Zone: "UTC"}, "每月 1 至 3、11、22 日、最后一天 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 0 L-2,15W * *", Zone: "UTC"}, "每月离 15 日最近的工作日、倒数第 3 天 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 0 L-2W * *", Zone: "UTC"}, "每月离倒数第 3 天最近的工作日 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 18 LW * *", Zone: "UTC"}, "每月最后一个工作日 18:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 18 LW 3/3 *", Zone: "UTC"}, "每年 3、6、9、12 月最后一个工作日 18:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 0 * * FRI#3,MONL", Zone: "UTC"}, "每月第 3 个周五、最后一个周一 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 0 * * FRI#3,MON", Zone: "UTC"}, "每月第 3 个周五以及每周一 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 0 13 * FRI", Zone: "UTC"}, "每月 13 日（仅当该日是周五）00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 13 * FRI", Zone: "UTC"}, "每月 13 日以及每周五 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 1-31 * FRI", Zone: "UTC"}, "每天 00:00（UTC）。"},
		{spec.Schedule{Cron: "0 9 * 7,8 MON", Zone: "UTC"}, "每年 7、8 月的每周一 09:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 12 ? * 1 2026-2028", Zone: "UTC"}, "2026 至 2028 年的每周日 12:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 12 1 * ? 2027", Zone: "UTC"}, "2027 年的每月 1 日 12:00（UTC）。"},
		{spec.Schedule{Cron: "0 0 12 * JAN-MAR ? 2030/10", Zone: "UTC"}, "2030、2040、2050 等年份（直到 2190 年）1 至 3 月的每天 12:00（UTC）。"},
		{spec.Schedule{}, "仅手动触发。"},
		{spec.Schedule{Every: "1h"}, "每小时。"},
		{spec.Schedule{Every: "11h"}, "每 11 小时。"},
		{spec.Schedule{Every: "90m"}, "每 1 小时 30 分钟。"},
		{spec.Schedule{Delay: "250ms"}, "每次执行结束后间隔 250 毫秒。"},
		{spec.Schedule{At: "2030-01-01T00:00:00Z", Zone: "Asia/Tokyo"}, "仅在 2030-01-01T09:00:00+09:00 执行一次。"},
		{spec.Schedule{Every: "7d", Start: "2030-01-01T00:00:00Z", End: "2031-01-01T00:00:00Z", Zone: "+08:00"},
			"每 7 天，自 2030-01-01T08:00:00+08:00 起，至 2031-01-01T08:00:00+08:00 止。"},
		{spec.Schedule{Cron: "0 2 * * *", Zone: "UTC", Calendar: "cn"}, "每天 02:00（UTC）。日历 cn 排除的日期除外。"},
	} {
		s, err := schedule.Compile(c.doc, created, tzdb.BuiltIn())
		if got := requestIn("zh").locale().Message(calendar.Describe(s, c.doc.Calendar)); got != c.want || err != nil {
			t.Errorf("%+v: %v\n got: %s\nwant: %s", c.doc, err, got, c.want)
		}
	}
}

func TestChineseLeavesNoEnglishAndTellsApartWhatEnglishDoes(t *testing.T) {
	cases, err := os.ReadFile("../../../../shared/domain/schedule/testdata/cron-cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	zh, latin, english := requestIn("zh").locale(), regexp.MustCompile(`[A-Za-z]+`), map[string]string{}
	for line := range bytes.Lines(cases) {
		var c struct{ Expr, Dialect string }
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		s, err := schedule.Compile(spec.Schedule{Cron: c.Expr, Dialect: c.Dialect, Zone: "+08:00"}, created, tzdb.BuiltIn())
		if err != nil {
			continue
		}
		description := s.Describe()
		chinese := zh.Message(description)
		if word := latin.FindString(chinese); word != "" {
			t.Errorf("%s: %q is left in %s", c.Expr, word, chinese)
		}
		if other, seen := english[chinese]; seen && other != description.Text {
			t.Errorf("%s stands for both of:\n%s\n%s", chinese, other, description.Text)
		}
		english[chinese] = description.Text
	}
	if len(english) < 300 {
		t.Errorf("only %d schedules were told apart", len(english))
	}
}
