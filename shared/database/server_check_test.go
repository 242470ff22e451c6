package database

import (
	"strings"
	"testing"
)

func TestAServerThatIsTooOldIsRefused(t *testing.T) {
	err := serverFacts{majorVersion: 11, encoding: "UTF8"}.check()
	if err == nil || !strings.Contains(err.Error(), "PostgreSQL 11, and Hotaru needs 12") {
		t.Errorf("got %v", err)
	}
	if err := (serverFacts{majorVersion: 12, encoding: "UTF8"}).check(); err != nil {
		t.Error(err)
	}
}
