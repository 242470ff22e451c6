package redisdirectory

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

const defaultPrefix = "hotaru"

// A brace in a prefix would become the keys' hash tag.
var validPrefix = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,64}$`)

// connector makes a client, which has yet to connect.
type connector func() redis.UniversalClient

// parseURL returns a connector and the key prefix. No error quotes the URL or wraps one that does: a mistyped
// password can be in any part.
func parseURL(rawURL string) (connect connector, prefix string, err error) {
	u, query, err := splitURL(rawURL)
	if err != nil {
		return nil, "", err
	}
	prefix = defaultPrefix
	if query.Has("prefix") {
		prefix = query.Get("prefix")
	}
	if !validPrefix.MatchString(prefix) {
		return nil, "", errors.New("prefix must be 1 to 64 letters, digits or any of _.:-")
	}
	query.Del("prefix")

	build, allowed := toServer, []string{"skip_verify"}
	if scheme, cluster := strings.CutSuffix(u.Scheme, "+cluster"); cluster {
		if path := strings.Trim(u.Path, "/"); path != "" && path != "0" {
			return nil, "", errors.New("a Cluster has only database 0")
		}
		u.Scheme, build, allowed = scheme, toCluster, append(allowed, "addr")
	} else if query.Has("master_name") {
		if query.Get("master_name") == "" {
			return nil, "", errors.New("master_name is empty")
		}
		build, allowed = toSentinels, append(allowed, "master_name", "addr", "username", "password")
	}
	for name := range query {
		if !slices.Contains(allowed, name) {
			return nil, "", errors.New("unknown parameter; this form takes prefix, " + strings.Join(allowed, ", "))
		}
	}

	// No retries: the gateway's next exchange is the retry, and each must end before the lease does.
	query.Set("max_retries", "-1")
	query.Set("dialer_retries", "1")
	query.Set("context_timeout_enabled", "true")
	// RESP3 would let a server push the client to other addresses, and adds nothing here.
	query.Set("protocol", "2")
	u.RawQuery = query.Encode()
	connect, err = build(u.String())
	if err != nil {
		return nil, "", errors.New("the path must be a database number, and skip_verify true or false and only with TLS")
	}
	return connect, prefix, nil
}

func splitURL(rawURL string) (*url.URL, url.Values, error) {
	malformed := errors.New("malformed; write redis://user:password@host:port, and percent-encode any of @/?#%&; in a password")
	u, err := url.Parse(rawURL)
	if err != nil || strings.Contains(rawURL, "#") || strings.Contains(u.Path+u.RawQuery, "@") {
		return nil, nil, malformed
	}
	if !slices.Contains([]string{"redis", "rediss", "redis+cluster", "rediss+cluster"}, u.Scheme) {
		return nil, nil, errors.New("it must start with redis://, rediss://, redis+cluster:// or rediss+cluster://")
	}
	if u.Hostname() == "" || strings.Contains(u.Host, ",") {
		return nil, nil, errors.New("it must name one host; give more as addr=host:port")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, nil, malformed
	}
	for _, addr := range query["addr"] {
		if host, port, err := net.SplitHostPort(addr); err != nil || host == "" || port == "" {
			return nil, nil, errors.New("each addr must be one host:port")
		}
	}
	return u, query, nil
}

func toServer(rawURL string) (connector, error) {
	options, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	return func() redis.UniversalClient { return redis.NewClient(options) }, nil
}

func toSentinels(rawURL string) (connector, error) {
	options, err := redis.ParseFailoverURL(rawURL)
	if err != nil {
		return nil, err
	}
	// go-redis gives the credentials before the host to the sentinels alone.
	if options.Password == "" {
		options.Username, options.Password = cmp.Or(options.Username, options.SentinelUsername), options.SentinelPassword
	}
	return func() redis.UniversalClient { return redis.NewFailoverClient(options) }, nil
}

func toCluster(rawURL string) (connector, error) {
	options, err := redis.ParseClusterURL(rawURL)
	if err != nil {
		return nil, err
	}
	return func() redis.UniversalClient { return redis.NewClusterClient(options) }, nil
}
