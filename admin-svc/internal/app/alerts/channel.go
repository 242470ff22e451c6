package alerts

import (
	"encoding/base64"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hotaru/hotaru/admin-svc/internal/app/causes"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	maxURL  = 2048
	maxText = 1024
	// The tags of api.Channel state these too, for the API alone.
	maxRecipients, maxGroups, maxKinds = 50, 1000, 16
)

var (
	channelName  = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`)
	ehloName     = regexp.MustCompile(`^(?:[A-Za-z0-9][A-Za-z0-9.-]{0,252}|\[[A-Za-z0-9.:]{2,50}\])$`)
	channelTypes = []api.ChannelType{
		api.ChannelWebhook, api.ChannelEmail, api.ChannelSlack, api.ChannelDingTalk, api.ChannelWeCom, api.ChannelFeishu,
	}
	// kinds has causes before their effects, which is their order in a notice.
	kinds = []api.TroubleKind{
		api.TroubleOffline, api.TroubleSilent, api.TroubleUnstopped, api.TroubleDeadline, api.TroubleFailed, api.TroubleMissed,
	}
)

// Channel is a channel with its secrets.
type Channel struct {
	api.Channel
	// ID tells it from a deleted channel of the same name.
	ID string
}

func (s Config) channel(name string) (Channel, error) {
	if i := slices.IndexFunc(s.Channels, func(c Channel) bool { return c.Name == name }); i >= 0 {
		return s.Channels[i], nil
	}
	return Channel{}, fault.New(fault.NotFound, "channel-not-found", "there is no channel %.64q", name)
}

func (c Channel) subscribesTo(trouble api.Trouble) bool {
	if slices.Contains(trouble.Channels, c.Name) {
		return true
	}
	return c.subscribesToGroup(trouble.Groups) && c.subscribesToKind(trouble.Kind)
}

// subscribesToKind also gives a channel for failures the troubles that delay a failure, since those may last for ever.
func (c Channel) subscribesToKind(kind api.TroubleKind) bool {
	delaysFailure := kind == api.TroubleUnstopped || kind == api.TroubleSilent
	return len(c.Kinds) == 0 || slices.Contains(c.Kinds, kind) || delaysFailure && slices.Contains(c.Kinds, api.TroubleFailed)
}

// masked is the only form in which a channel leaves the service.
func (c Channel) masked() api.Channel {
	shown := c.Channel
	if shown.Secret != "" {
		shown.Secret = spec.Masked
	}
	if shown.Type != api.ChannelEmail {
		shown.URL = origin(c.URL) + "/" + spec.Masked
	}
	return shown
}

// origin returns the part of a URL that is no secret.
func origin(rawURL string) string {
	address, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return address.Scheme + "://" + address.Host
}

// unmask puts back the stored values that doc has in their masked form. A
// secret does not follow a channel to another server, which would learn it.
func unmask(doc api.Channel, stored Channel) api.Channel {
	if stored.URL != "" && doc.URL == stored.masked().URL {
		doc.URL = stored.URL
	}
	if doc.Secret == spec.Masked && stored.Secret != "" && origin(doc.URL) == origin(stored.URL) {
		doc.Secret = stored.Secret
	}
	return doc
}

// check repeats neither the URL nor the secret in what it returns.
func check(doc api.Channel) error {
	var faults fault.Fields
	if !channelName.MatchString(doc.Name) {
		faults.Add("name", "channel-name-malformed",
			"must be 1 to 64 letters, digits, dots, dashes or underscores, and start with a letter or digit")
	}
	checkChoice(&faults, "type", doc.Type, channelTypes)
	checkCount(&faults, "to", len(doc.To), maxRecipients)
	checkCount(&faults, "groups", len(doc.Groups), maxGroups)
	checkCount(&faults, "kinds", len(doc.Kinds), maxKinds)
	for i, kind := range doc.Kinds {
		checkChoice(&faults, fmt.Sprintf("kinds[%d]", i), kind, kinds)
	}
	checkGroups(&faults, doc.Groups)
	checkURL(&faults, doc)
	checkSecret(&faults, doc)
	if doc.Type == api.ChannelEmail {
		checkEmail(&faults, doc)
	} else if doc.Username != "" || doc.From != "" || len(doc.To) > 0 {
		faults.Add("type", "channel-fields-for-email", "only email takes username, from and to")
	}
	if doc.EHLO != "" && (doc.Type != api.ChannelEmail || !ehloName.MatchString(doc.EHLO)) {
		faults.Add("ehlo", "channel-ehlo-malformed", "is for email, and must be a host's name or an address in brackets")
	}
	return faults.Err()
}

func checkCount(faults *fault.Fields, path string, count, most int) {
	if count > most {
		faults.Add(path, "channel-list-too-long", "has %d items; the most is %d", count, most)
	}
}

func checkChoice[T ~string](faults *fault.Fields, path string, value T, choices []T) {
	if slices.Contains(choices, value) {
		return
	}
	var known []string
	for _, choice := range choices {
		known = append(known, string(choice))
	}
	faults.AddMessage(path, causes.UnknownChoice(string(value), known))
}

// notOneLine is the cause for a value that fails isLine.
var notOneLine = text.New("channel-value-not-one-line", "must be one line of at most %d bytes", maxText)

func isLine(value string) bool {
	return len(value) <= maxText && !strings.ContainsFunc(value, unicode.IsControl)
}

func checkURL(faults *fault.Fields, doc api.Channel) {
	email := doc.Type == api.ChannelEmail
	address, err := url.Parse(doc.URL)
	switch {
	case len(doc.URL) > maxURL:
		faults.Add("url", "channel-url-too-long", "is longer than %d bytes", maxURL)
	case strings.Contains(doc.URL, spec.Masked):
		faults.Add("url", "channel-url-masked", "is masked, and is not this channel's; give the whole URL")
	case err != nil || strings.ContainsFunc(doc.URL, unicode.IsSpace):
		faults.Add("url", "channel-url-malformed", "is not a URL")
	case !email && address.Scheme != "http" && address.Scheme != "https":
		faults.Add("url", "channel-url-not-http", "must start with https:// or http://")
	case email && (defaultPorts[address.Scheme] == "" || !strings.HasPrefix(address.Scheme, "smtp")):
		faults.Add("url", "channel-url-not-smtp", "must start with smtp:// (STARTTLS), smtps:// (TLS) or smtp+plain://")
	case email && !strings.EqualFold(strings.TrimSuffix(doc.URL, "/"), origin(doc.URL)):
		faults.Add("url", "channel-url-not-bare", "takes only a host and a port; the login goes in username and secret")
	default:
		_, err := Endpoint(address)
		faults.Nest("url", err)
	}
}

// signingKeyPrefix marks a webhook's secret whose rest is the key in base64, as in Standard Webhooks.
const signingKeyPrefix = "whsec_"

// SigningKey returns the key that a webhook's secret stands for, or nothing if it is malformed.
func SigningKey(secret string) []byte {
	encoded, ok := strings.CutPrefix(secret, signingKeyPrefix)
	if !ok {
		return []byte(secret)
	}
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	return key
}

func checkSecret(faults *fault.Fields, doc api.Channel) {
	switch {
	case doc.Secret == spec.Masked:
		faults.Add("secret", "channel-secret-masked", "is masked, and none is stored for this server; give the secret")
	case !isLine(doc.Secret):
		faults.AddMessage("secret", notOneLine)
	case doc.Type == api.ChannelWebhook && doc.Secret == "":
		faults.Add("secret", "channel-secret-required", "is required, to sign the webhook")
	case doc.Type == api.ChannelWebhook && len(SigningKey(doc.Secret)) == 0:
		faults.Add("secret", "channel-secret-not-base64", "must go on in base64 after %s", signingKeyPrefix)
	case doc.Secret != "" && (doc.Type == api.ChannelSlack || doc.Type == api.ChannelWeCom):
		faults.Add("secret", "channel-secret-unwanted", "%s takes none: its URL is the secret", doc.Type)
	}
}

func checkEmail(faults *fault.Fields, doc api.Channel) {
	checkAddress := func(path, address string) {
		if _, err := mail.ParseAddress(address); err != nil || !isLine(address) {
			faults.Add(path, "channel-address-malformed", "%.64q is not one e-mail address", address)
		}
	}
	checkAddress("from", doc.From)
	if len(doc.To) == 0 {
		faults.AddMessage("to", fault.Required())
	}
	for i, address := range doc.To {
		checkAddress(fmt.Sprintf("to[%d]", i), address)
	}
	switch {
	case !isLine(doc.Username):
		faults.AddMessage("username", notOneLine)
	case (doc.Username == "") != (doc.Secret == ""):
		faults.Add("username", "channel-login-incomplete", "and secret go together")
	case doc.Username != "" && strings.HasPrefix(origin(doc.URL), "smtp+plain:"):
		faults.Add("url", "channel-login-unencrypted", "a login needs smtp:// or smtps://, which encrypt it")
	}
}
