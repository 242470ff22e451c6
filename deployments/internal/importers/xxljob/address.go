package xxljob

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

var (
	// scheme also takes the name of a property, since people paste the whole line.
	scheme = regexp.MustCompile(`(?i)^(?:[\w.-]*url\s*[=:]\s*)?["']?(?:jdbc:)?(?:mysql|mariadb)(?::\w+)?://`)
	// location is not left to net/url, which refuses a password with a bare # or /, and quotes it in its error.
	location = regexp.MustCompile(`^(?:([^:/?]*)(?::(.*))?@)?((?:[\w.-]+|\[[\da-fA-F:.]+])(?::\d+)?)` +
		`(?:,[^/@]+)?/([^/?@]+)(?:\?(.*))?$`)
	loginProperty = regexp.MustCompile(`(?i)[?&](user|password)=`)
)

// ParseAddress reads a URL or a JDBC URL. Of several hosts it takes the first. No error repeats any of it.
func ParseAddress(address string) (*mysql.Config, error) {
	address = strings.NewReplacer(`\:`, ":", `\=`, "=", "&amp;", "&").Replace(strings.TrimSpace(address))
	start := scheme.FindString(address)
	rest, query := address[len(start):], ""
	if strings.ContainsAny(start, `"'`) {
		rest = strings.TrimRight(rest, `"'`)
	}
	if loginProperty.MatchString(rest) {
		// An @ further on is then the password's own.
		rest, query, _ = strings.Cut(rest, "?")
	}
	parts := location.FindStringSubmatch(rest)
	if start == "" || parts == nil {
		return nil, fault.New(fault.Invalid,
			"", "the database's URL must be like mysql://USER@HOST:3306/xxl_job or jdbc:mysql://HOST:3306/xxl_job")
	}
	properties := map[string]string{}
	for pair := range strings.SplitSeq(cmp.Or(query, parts[5]), "&") {
		name, value, _ := strings.Cut(pair, "=")
		properties[strings.ToLower(strings.ReplaceAll(name, "-", ""))] = unescape(value)
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName = "tcp", parts[3], unescape(parts[4])
	config.User, config.Passwd = cmp.Or(unescape(parts[1]), properties["user"]), cmp.Or(unescape(parts[2]), properties["password"])
	if !strings.Contains(config.Addr[strings.LastIndex(config.Addr, "]")+1:], ":") {
		config.Addr += ":3306"
	}
	var err error
	config.TLSConfig, err = tlsMode(properties)
	return config, err
}

// unescape leaves text as it is if it was evidently not escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// tlsMode returns the driver's name for what the properties ask. It is never weaker.
func tlsMode(properties map[string]string) (string, error) {
	is := func(name string) bool { return strings.EqualFold(properties[name], "true") }
	switch strings.ToLower(strings.ReplaceAll(cmp.Or(properties["sslmode"], properties["tls"]), "_", "-")) {
	case "disabled", "disable", "false":
		return "false", nil
	case "required", "trust", "skip-verify":
		return "skip-verify", nil
	case "verify-ca", "verify-identity", "verify-full", "true":
		return "true", nil
	case "preferred", "":
	default:
		return "", fault.New(fault.Invalid, "", "sslMode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	switch {
	case strings.EqualFold(properties["usessl"], "false"):
		return "false", nil
	case is("verifyservercertificate"):
		return "true", nil
	case is("usessl") || is("requiressl"):
		return "skip-verify", nil
	default:
		return "preferred", nil
	}
}
