package chinese_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/console/chinese"
)

func expectTranslations(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := chinese.Translate(c[0]); got != c[1] {
			t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
		}
	}
}

func TestSentencesAreTranslatedOneByOne(t *testing.T) {
	expectTranslations(t, [][2]string{
		{
			"The slot 2030-01-31 02:00:00 Asia/Shanghai did not run: the job was paused by user:ann (migration). " +
				"It is one of 3, from 2030-01-30 02:00:00 Asia/Shanghai to 2030-02-01 02:00:00 Asia/Shanghai.",
			"触发点 2030-01-31 02:00:00 Asia/Shanghai 未运行：任务被 user:ann 暂停（migration）。" +
				"这段空缺从 2030-01-30 02:00:00 Asia/Shanghai 到 2030-02-01 02:00:00 Asia/Shanghai，共 3 个触发点。",
		},
		{
			"The job was not scheduled for 2030-01-31 03:00:00.5 UTC. Its schedule was: At 02:00 every day (UTC). The next slot by that was 2030-02-01 02:00:00 UTC.",
			"2030-01-31 03:00:00.5 UTC 不是该任务的触发点。当时的调度计划：At 02:00 every day (UTC)。按该计划，下一个触发点是 2030-02-01 02:00:00 UTC。",
		},
		{
			`No instance of the executor "biling" is connected. Did you mean "billing"?`,
			`执行器 "biling" 没有在线实例。是否想写 "billing"？`,
		},
		{"The slot came. Pigs flew. The slot came.", "到达触发点。Pigs flew. 到达触发点。"},
	})
}

func TestPhrasesWithinPhrasesAreTranslated(t *testing.T) {
	expectTranslations(t, [][2]string{
		{
			"lost: 1 of 3 items succeeded; item 2: instance a went away without a result; " +
				"the next attempt was not started within 1h: instance b did not take it: it is shutting down",
			"失联：3 个分片中有 1 个成功；分片 2：实例 a 已下线，没有返回结果；下一次尝试未能在 1h 内开始：实例 b 未接收：它正在关闭",
		},
		{
			"cancelled by user:ann: wrong day; user:bob forced the end; the stop was not confirmed",
			"由 user:ann 取消：wrong day；user:bob 强制结束；未能确认是否已停止",
		},
		{`job "a" may not overlap, and execution 17 is still running`, `任务 "a" 不允许重叠，而执行 17 尚未结束（运行中）`},
		{`user "ann" may not edit group "billing"`, `用户 "ann" 无权编辑分组 "billing"`},
		{
			`timeout: "5" has no unit; add one, as in 90s, 5m, 2h or 7d; handler: is required`,
			`timeout："5" 缺少单位；请写成 90s、5m、2h 或 7d 的形式；handler：必填`,
		},
	})
}

func TestWhatUsersWroteIsNeverAltered(t *testing.T) {
	for _, written := range []string{
		"is required", "its job was deleted", "The slot came. Or not?", "call f(). Then g(). Done", "open (unclosed", "{1} {text} %s", "余额不足abc", "\xff",
	} {
		expectTranslations(t, [][2]string{
			{
				"On a, attempt 1 failed in the handler (" + written + "). On b, attempt 2 succeeded.",
				"第 1 次尝试（实例 a）因处理器报错而失败（" + written + "）。第 2 次尝试（实例 b）成功。",
			},
			{"handler-error: " + written, "处理器报错：" + written},
			{"cancelled by user:ann: " + written, "由 user:ann 取消：" + written},
			{
				"The job is paused by user:ann (" + written + "), since 2030-01-31 02:00:00 UTC.",
				"任务自 2030-01-31 02:00:00 UTC 起被 user:ann 暂停（" + written + "）。",
			},
		})
	}
}

func TestUnknownTextStaysAsItIs(t *testing.T) {
	for _, text := range []string{
		"", " ", ". ", "Pigs flew.  Really? Yes. ", "已经是中文。", "the disk is not between here and there",
		"java.lang.IllegalStateException: name is required\n\tat Job.run(Job.java:7)",
		strings.Repeat("The slot came. ", 5000),
	} {
		if got := chinese.Translate(text); got != text {
			t.Errorf("%.80q became %.80q", text, got)
		}
	}
}

// Unbounded, the first would backtrack for longer than the test may run.
func TestTextThatAlmostFitsInManyWaysIsGivenUp(t *testing.T) {
	for _, text := range []string{
		"the 30th of the month in " + strings.Repeat("May, ", 10_000) + "Smarch never comes",
		strings.Repeat("On a, attempt 1 was lost (x. ", 2000),
	} {
		if got := chinese.Translate(text); got != text {
			t.Errorf("%.80q became %.80q", text, got)
		}
	}
}

func TestTheLongestExplanationIsTranslatedToItsEnd(t *testing.T) {
	attempt := " On a, attempt 1 failed in the handler (" + strings.Repeat("It broke. ", 30) + ")."
	got := chinese.Translate(strings.TrimSpace(strings.Repeat(" Execution 17 failed."+strings.Repeat(attempt, 10), 6)))
	if count := strings.Count(got, "因处理器报错而失败"); count != 60 {
		t.Errorf("%d of 60 attempts are translated", count)
	}
}

func BenchmarkTranslateATimelineLine(b *testing.B) {
	for b.Loop() {
		chinese.Translate("Attempt 2 of item 7 timed out (it ran longer than 30m; the stop was confirmed).")
	}
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{
		`user "ada" may not edit job "a\"b"`, "the notice was rejected: the receiver answered 400", "Job bills is overdue. Why? 账单.",
		"The slot 2030-01-31 02:00:00 UTC fired. Execution 17 is waiting (no instance of 账单 is connected).", `cron: minute "61": "61" is not one of 0 to 59`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := chinese.Translate(text); utf8.ValidString(text) && !utf8.ValidString(got) || (got == "") != (text == "") {
			t.Fatalf("got %q", got)
		}
	})
}
