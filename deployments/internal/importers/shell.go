package importers

import (
	"regexp"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
)

var (
	plainWord  = regexp.MustCompile(`^[\w@%+:,./-]+$`)
	secretName = regexp.MustCompile(`^([A-Z0-9]+_)*[A-Z0-9]*(PASSWORD|PASSWD|_PWD|_PASS|SECRET|TOKEN|_KEY|APIKEY)$`)
)

// Quote returns text as one word for sh.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	// The agent would take the CR out of a CRLF in a script.
	return "'" + strings.NewReplacer("'", `'\''`, "\r", "\r''").Replace(text) + "'"
}

// SetScript makes the job a script of these lines, for the agent to run.
func (d *Draft) SetScript(lines ...string) {
	d.Handler, d.Script = "script", spec.Script{Source: strings.Join(lines, "\n") + "\n"}
}

// EnvValue returns the word for sh that gives an environment variable its value. One that is named
// like a secret goes in a secret parameter, since whoever may read a job may read its script.
func (d *Draft) EnvValue(name, value string) string {
	if _, taken := d.Params[name]; taken || !secretName.MatchString(name) || value == "" || value == spec.Masked ||
		strings.ContainsRune(value, 0) {
		return Quote(value)
	}
	if d.Params == nil {
		d.Params = map[string]string{}
	}
	d.Params[name] = value
	d.SecretParams = append(d.SecretParams, name)
	d.Note(Remark, "%s is a secret parameter: Hotaru masks it, but the file has its value", name)
	return `"$HOTARU_PARAM_` + name + `"`
}
