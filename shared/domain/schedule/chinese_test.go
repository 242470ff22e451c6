package schedule_test

import (
	"regexp"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestCronIsDescribedInChineseFromTheYearToTheSecond(t *testing.T) {
	for text, want := range map[string]string{
		"* * * * * *":                "每秒",
		"*/5 * * * * *":              "每 5 秒",
		"*/20 0-4 * * * *":           "每小时第 0 至 4 分钟内每 20 秒",
		"30 * * * * *":               "每分钟第 30 秒",
		"30 5,35 * * * *":            "每小时第 5、35 分的第 30 秒",
		"* * * * *":                  "每分钟",
		"*/10 * * * *":               "每 10 分钟",
		"*/5 9-17 * * *":             "每天 09:00 至 17:59 之间每 5 分钟",
		"*/15 9-17 * * MON-FRI":      "每周一至周五，09:00 至 17:59 之间每 15 分钟",
		"*/5 9,14 * * *":             "每天 9、14 点内每 5 分钟",
		"*/25 * * * *":               "每小时第 0、25、50 分",
		"@hourly":                    "每小时整点",
		"0 */3 * * *":                "每天 0、3、6、9、12、15、18、21 点整",
		"10 */3 * * *":               "每天 0、3、6、9、12、15、18、21 点的第 10 分",
		"0 0 2 * * *":                "每天 02:00",
		"15 30 9,17 * * SAT,SUN":     "每周六、周日 09:30:15、17:30:15",
		"@yearly":                    "每年 1 月 1 日 00:00",
		"0 0 0 1-3,11,22,L * *":      "每月 1 至 3、11、22 日、最后一天 00:00",
		"0 0 0 L-2,15W * *":          "每月离 15 日最近的工作日、倒数第 3 天 00:00",
		"0 0 0 L-2W * *":             "每月离倒数第 3 天最近的工作日 00:00",
		"0 0 18 LW * *":              "每月最后一个工作日 18:00",
		"0 0 18 LW 3/3 *":            "每年 3、6、9、12 月最后一个工作日 18:00",
		"0 0 0 * * FRI#3,MONL":       "每月第 3 个周五、最后一个周一 00:00",
		"0 0 0 * * FRI#3,MON":        "每月第 3 个周五以及每周一 00:00",
		"0 0 0 13 * FRI":             "每月 13 日（仅当该日是周五）00:00",
		"0 0 13 * FRI":               "每月 13 日以及每周五 00:00",
		"0 0 1-31 * FRI":             "每天 00:00",
		"0 9 * 7,8 MON":              "每年 7、8 月的每周一 09:00",
		"0 0 12 ? * 1 2026-2028":     "2026 至 2028 年的每周日 12:00",
		"0 0 12 1 * ? 2027":          "2027 年的每月 1 日 12:00",
		"0 0 12 * JAN-MAR ? 2030/10": "2030、2040、2050 等年份（直到 2190 年）1 至 3 月的每天 12:00",
	} {
		if got := mustCompile(t, utcCron(text)).DescribeInChinese(); got != want+"（UTC）。" {
			t.Errorf("%s\n got: %s\nwant: %s（UTC）。", text, got, want)
		}
	}
}

func TestOtherKindsAndBoundsAreDescribedInChinese(t *testing.T) {
	for doc, want := range map[spec.Schedule]string{
		{}:               "仅手动触发。",
		{Every: "1h"}:    "每小时。",
		{Every: "11h"}:   "每 11 小时。",
		{Every: "90m"}:   "每 1 小时 30 分钟。",
		{Delay: "250ms"}: "每次执行结束后间隔 250 毫秒。",
		{At: "2030-01-01T00:00:00Z", Zone: "Asia/Tokyo"}: "仅在 2030-01-01T09:00:00+09:00 执行一次。",
		{Every: "7d", Start: "2030-01-01T00:00:00Z", End: "2031-01-01T00:00:00Z", Zone: "+08:00"}: "每 7 天，" +
			"自 2030-01-01T08:00:00+08:00 起，至 2031-01-01T08:00:00+08:00 止。",
	} {
		if got := mustCompile(t, doc).DescribeInChinese(); got != want {
			t.Errorf("%+v\n got: %s\nwant: %s", doc, got, want)
		}
	}
}

func TestChineseLeavesNoEnglishAndTellsApartWhatEnglishDoes(t *testing.T) {
	latin, english := regexp.MustCompile(`[A-Za-z]+`), map[string]string{}
	for _, c := range readCases(t, "testdata/cron-cases.jsonl") {
		s, err := schedule.Compile(spec.Schedule{Cron: c.Expr, Dialect: c.Dialect, Zone: "+08:00"}, created, tzdb.BuiltIn())
		if err != nil {
			continue
		}
		chinese := s.DescribeInChinese()
		if word := latin.FindString(chinese); word != "" {
			t.Errorf("%s: %q is left in %s", c.Expr, word, chinese)
		}
		if other, seen := english[chinese]; seen && other != s.Describe() {
			t.Errorf("%s stands for both of:\n%s\n%s", chinese, other, s.Describe())
		}
		english[chinese] = s.Describe()
	}
	if len(english) < 300 {
		t.Errorf("only %d schedules were told apart", len(english))
	}
}
