#!/usr/bin/env bash
# Runs every fuzz test in turn, since go test takes one at a time.
# Usage: fuzz.sh DURATION PACKAGE...
set -euo pipefail

duration=$1
shift
status=0
while read -r folder; do
	for name in $(cat "$folder"/*_test.go | sed -n 's/^func \(Fuzz[[:alnum:]_]*\)(.*/\1/p'); do
		echo "== $name"
		go test -C "$folder" -run '^$' -fuzz "^$name\$" -fuzztime "$duration" -fuzzminimizetime 5s || status=1
	done
done < <(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}' "$@")
exit $status
