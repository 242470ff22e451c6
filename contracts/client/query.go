package client

import (
	"net/url"
	"strconv"
	"time"
)

// encodeQuery leaves out empty values. The functions below return one for a zero, so that it is not sent.
func encodeQuery(query url.Values) string {
	given := url.Values{}
	for name, values := range query {
		for _, value := range values {
			if value != "" {
				given.Add(name, value)
			}
		}
	}
	return given.Encode()
}

func timeParam(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func intParam(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func boolParam(set bool) string {
	if !set {
		return ""
	}
	return "true"
}
