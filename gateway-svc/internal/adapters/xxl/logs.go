package xxl

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// maxLogReply holds more than a whole log of ours, even with every byte escaped.
	maxLogReply = 7 * protocol.MaxLog
	// maxLiveChunks keeps some chunk numbers free for the end of the log of an attempt that runs for many hours.
	maxLiveChunks  = receipt.LastChunk - 100
	maxPendingLogs = 4096
)

// pendingLog is an attempt whose log waits for its instance to register.
type pendingLog struct {
	instance instanceKey
	attempt  ident.Attempt
}

// fetchLogEnd has the end of an attempt's log fetched: now, or when its instance registers. After an outage a
// result can come before any registration.
func (s *server) fetchLogEnd(of instanceKey, attempt ident.Attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.instances[of]; i != nil {
		i.pollNow(attempt)
	} else {
		s.pendingLogs = append(s.pendingLogs[max(0, len(s.pendingLogs)-maxPendingLogs+1):], pendingLog{of, attempt})
	}
}

// fetchPendingLogs starts fetching the logs that have waited for this instance. The caller holds the lock.
func (s *server) fetchPendingLogs(i *instance) {
	s.pendingLogs = slices.DeleteFunc(s.pendingLogs, func(u pendingLog) bool {
		if u.instance == i.key {
			i.pollNow(u.attempt)
		}
		return u.instance == i.key
	})
}

// logPage is the lines of a log from the one that was asked for.
type logPage struct {
	ToLineNum  int
	LogContent string
	IsEnd      bool
}

// fetchLog stores what is new in the executor's log of the attempt. If last is set, it also ends the stored log.
func (t *tracker) fetchLog(r *receipt.Receipt, last bool) {
	// Only the trigger tells what must be masked.
	if r.LogEnded() || r.Secret && t.trigger == nil || !last && r.Chunks >= maxLiveChunks {
		return
	}
	log, logged := &receipt.Log{After: r.Lines, AfterPartial: r.Partial, To: r.Lines, Last: last}, t.loggedBytes
	page, err := t.readLog(r)
	// The Go executor answers with a notice unless its program keeps logs.
	notice := t.peer.isGo && page.IsEnd && strings.Contains(page.LogContent, "LogHandler")
	switch {
	case err != nil && last:
		text := "[the rest of the log could not be fetched: " + err.Error() + "]\n"
		if r.Partial > 0 {
			text = "\n" + text
		}
		log.Texts = []string{message.CleanText(text, message.MaxErrorBytes)}
	case err == nil && page.ToLineNum > r.Lines && !notice:
		content := page.LogContent
		log.To, log.Last = page.ToLineNum, last || logged+len(content)-r.Partial > protocol.MaxLog
		if !log.Last {
			content, log.Partial = leaveLastLineOpen(content, r.Secret)
			log.To--
		}
		text := replaceBR(t.mask(content[min(r.Partial, len(content)):]))
		if text == "" && !log.Last {
			return
		}
		logged += len(text)
		log.Texts = splitIntoChunks(text)
	case !last:
		return
	}
	after, err := t.receipts.storeLog(t.ctx, receipt.IDOf(t.attempt), log, last)
	if err != nil && t.ctx.Err() == nil && (last || !t.logStuck) {
		t.log.Warn("cannot store the log of an XXL-JOB attempt", "logId", receipt.IDOf(t.attempt), "givenUp", last, "error", err)
	}
	t.logStuck = err != nil
	if t.logStuck {
		return
	}
	// Another gateway may have stored some of the same lines meanwhile.
	t.loggedBytes = logged
	if last && (after.Lines > r.Lines || after.Partial > r.Partial) {
		t.fetchLog(after, true)
	}
}

// leaveLastLineOpen returns content without the end of its last line, and how many bytes of that line are left.
// The executor ends every line that it reads, even one that is half written, so the last is asked for again.
// If the log may hold a secret, all of that line waits, since half a secret could not be masked.
func leaveLastLineOpen(content string, secret bool) (_ string, partial int) {
	content = strings.TrimSuffix(strings.TrimSuffix(content, "\n"), "\r")
	lineStart := strings.LastIndexByte(content, '\n') + 1
	if secret {
		return content[:lineStart], 0
	}
	content = strings.TrimSuffix(content, string(utf8.RuneError)) // Half a character reads as this.
	return content, len(content) - lineStart
}

func (t *tracker) readLog(r *receipt.Receipt) (page logPage, err error) {
	at := r.SentAt.UnixMilli()
	request := map[string]int64{
		"logId": int64(receipt.IDOf(r.Attempt)), "logDateTim": at, "logDateTime": at, "fromLineNum": int64(r.Lines) + 1,
	}
	var body []byte
	err = t.withCallSlot(t.ctx, func() error {
		body, err = t.peer.post(t.ctx, "/log", request, maxLogReply)
		return err
	})
	if errors.Is(err, errTooLong) {
		return logPage{ToLineNum: r.Lines + 1, LogContent: startOfLog(body)}, nil
	} else if err != nil {
		return page, err
	}
	answer, err := readReply(body)
	if err != nil {
		return page, err
	}
	for _, payload := range []json.RawMessage{answer.Content, answer.Data} {
		_ = json.Unmarshal(payload, &page) // One is absent, and both are if there is no log.
	}
	return page, nil
}

var logContentKey = regexp.MustCompile(`"logContent"\s*:\s*"`)

// startOfLog reads the text out of a reply that has been cut. The executor cannot be asked for less.
func startOfLog(cut []byte) (text string) {
	at := logContentKey.FindIndex(cut)
	if at == nil {
		return ""
	}
	quoted := cut[at[1]-1:]
	// The cut may be inside an escape.
	for end := len(quoted); end > max(0, len(quoted)-len(`\u0000`)); end-- {
		if json.NewDecoder(io.MultiReader(bytes.NewReader(quoted[:end]), strings.NewReader(`"`))).Decode(&text) == nil {
			break
		}
	}
	return text
}

// mask hides secret parameters, which the executor itself writes to each log.
func (t *tracker) mask(text string) string {
	if t.trigger == nil {
		return text
	}
	work, escaped := t.trigger.Work, map[string]string{}
	for _, name := range work.Secrets {
		quoted, _ := json.Marshal(work.Params[name]) // It is only text.
		escaped[name] = string(quoted[1 : len(quoted)-1])
	}
	return job.Redact(text, work.Secrets, work.Params, escaped)
}

// replaceBR turns the <br> tags that executors write into line breaks.
var replaceBR = strings.NewReplacer("<br>", "\n", "<br/>", "\n").Replace

// splitIntoChunks returns valid chunks. They may hold a little more than a log can, so that the store marks the cut.
func splitIntoChunks(text string) (chunks []string) {
	text = message.CleanText(text, protocol.MaxLog+message.MaxChunkBytes)
	for text != "" {
		end := min(len(text), message.MaxChunkBytes)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		chunks, text = append(chunks, text[:end]), text[end:]
	}
	return chunks
}
