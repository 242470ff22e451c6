package ident_test

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/domain/ident"
)

// Stored jobs would be stranded on the wrong shard if these moved.
func TestNamesKeepTheirShards(t *testing.T) {
	for name, checksum := range map[string]uint32{"123456789": 0xCBF43926, "a": 0xE8B7BE43, "abc": 0x352441C2} {
		for _, shards := range []uint32{1, 7, 32, ident.MaxShards} {
			if got := ident.JobShard(name, int(shards)); got != int(checksum%shards) {
				t.Errorf("JobShard(%q, %d) = %d, want %d", name, shards, got, checksum%shards)
			}
		}
		if got := ident.GatewayShard(name); got != int(checksum%16) {
			t.Errorf("GatewayShard(%q) = %d, want %d", name, got, checksum%16)
		}
	}
}

func TestExecutionIDsNameTheirShardAndRiseWithTheSerial(t *testing.T) {
	var previous ident.Execution
	for _, c := range []struct {
		serial int64
		shard  int
		text   string
	}{{1, 1023, "1kv"}, {2, 0, "1kw"}, {1<<53 - 1, 1023, "1y2p0ij32e8e7"}} {
		id := ident.NewExecution(c.serial, c.shard)
		parsed, err := ident.ParseExecution(c.text)
		if id.String() != c.text || id.Shard() != c.shard || id <= previous || parsed != id || err != nil {
			t.Errorf("%+v is %s on shard %d, and is read as %s, %v", c, id, id.Shard(), parsed, err)
		}
		previous = id
	}
}

func TestAttemptIDIsTextInJSON(t *testing.T) {
	for want, id := range map[string]ident.Attempt{
		`"1kw-0"`:           {Execution: 2048},
		`"z-3w5e11264sgsf"`: {Execution: 35, Nonce: math.MaxUint64},
	} {
		var read ident.Attempt
		if got, err := json.Marshal(id); string(got) != want || err != nil {
			t.Errorf("written as %s, %v; want %s", got, err, want)
		}
		if err := json.Unmarshal([]byte(want), &read); read != id || err != nil {
			t.Errorf("%s is read as %s, %v", want, read, err)
		}
	}
}

func TestMalformedIDsAreRefusedBriefly(t *testing.T) {
	long := strings.Repeat("z", 10_000)
	for _, text := range []string{"", "0", "-1", "1 ", "a_b", "1y2p0ij32e8e8", long} {
		if id, err := ident.ParseExecution(text); err == nil || len(err.Error()) > 100 {
			t.Errorf("ParseExecution(%.20q) = %s, %v", text, id, err)
		}
	}
	for _, text := range []string{"", "1kw", "1kw-", "-1", "0-1", "1-2-3", "1-3w5e11264sgsg", "1-" + long} {
		var id ident.Attempt
		if err := id.UnmarshalText([]byte(text)); err == nil || len(err.Error()) > 100 {
			t.Errorf("the attempt %.20q is read as %s, %v", text, id, err)
		}
	}
}

func FuzzAnIDIsRefusedOrMeansWhatItIsWrittenAs(f *testing.F) {
	for _, seed := range []string{"1kw-0", "+1KW-00z", "1-3w5e11264sgsg", "-1-1", "1y2p0ij32e8e7"} {
		f.Add(seed, int64(2048), uint64(math.MaxUint64))
	}
	f.Fuzz(func(t *testing.T, text string, execution int64, nonce uint64) {
		id := ident.Attempt{Execution: ident.Execution(execution), Nonce: nonce}
		if read, err := ident.ParseAttempt(id.String()); (err == nil) != (execution > 0) || err == nil && read != id {
			t.Errorf("%s is read as %s, %v", id, read, err)
		}
		// Only case, a plus sign and leading zeros may differ from the written form.
		plain := func(part string) string { return strings.TrimLeft(strings.ToLower(part), "+0") }
		if read, err := ident.ParseExecution(text); err == nil && (read <= 0 || read.String() != plain(text)) {
			t.Errorf("%q is read as the execution %s", text, read)
		}
		if read, err := ident.ParseAttempt(text); err == nil {
			head, tail, _ := strings.Cut(text, "-")
			if read.String() != plain(head)+"-"+cmp.Or(plain(tail), "0") {
				t.Errorf("%q is read as the attempt %s", text, read)
			}
		}
	})
}
