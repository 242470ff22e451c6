package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/executor"
)

const maxResponseBytes = 64 << 10

var (
	httpToken = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]+$")
	// throughHost matches a URL up to the character that ends its host.
	throughHost = regexp.MustCompile(`^[^/?]+//[^/?]+[/?]`)
)

type httpConfig struct {
	Method  string            `json:"method"`
	URL     string            `json:"url" required:"true"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	Status  []int             `json:"status"`
}

// httpCall is an HTTP request whose host and header names only the config decides.
type httpCall struct {
	client     *http.Client
	method     string
	url, body  template
	escapeBody escaper
	headers    map[string]template
	// status lists what counts as success. If it is empty, that is any 2xx.
	status []int
}

func (c *configBuilder) httpCall(at string, doc httpConfig) httpCall {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// On a reused connection that breaks, net/http sends a request with an idempotency key again, unseen.
	transport.DisableKeepAlives, transport.MaxResponseHeaderBytes = true, maxResponseBytes
	made := httpCall{
		client: &http.Client{
			Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		method: strings.ToUpper(doc.Method), url: c.url(at+".url", doc.URL), headers: c.headers(at+".headers", doc.Headers),
		body: c.template(at+".body", doc.Body), status: doc.Status,
	}
	if doc.Body != "" {
		made.method = cmp.Or(made.method, http.MethodPost)
		if _, given := made.headers["Content-Type"]; !given {
			made.headers["Content-Type"] = template{texts: []string{"application/json"}}
		}
		made.escapeBody = c.bodyEscaper(at+".body", made.body, made.headers["Content-Type"].sample())
	}
	made.method = cmp.Or(made.method, http.MethodGet)
	if !httpToken.MatchString(made.method) {
		c.Nest(at+".method", fmt.Errorf("%.32q is not a method, such as POST", doc.Method))
	}
	for i, status := range doc.Status {
		if status < 200 || status > 599 {
			c.Nest(fmt.Sprintf("%s.status[%d]", at, i), fmt.Errorf("%d is not between 200 and 599", status))
		}
	}
	return made
}

// url never repeats the text in a mistake, as it may hold a secret.
func (c *configBuilder) url(at, source string) template {
	found := len(c.Fields)
	t := c.template(at, source)
	switch parsed, err := url.Parse(t.sample()); {
	case len(c.Fields) > found:
	case len(t.placeholders) > 0 && !throughHost.MatchString(t.texts[0]):
		c.Nest(at, fmt.Errorf("${%s} may stand only in the path or the query, after http://host/", t.placeholders[0]))
	case err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https"):
		c.Nest(at, errors.New("must be an address like https://example.com/path"))
	case strings.ContainsAny(t.sample(), " #"):
		c.Nest(at, errors.New("holds a space or a #; write %%20 or %%23"))
	}
	return t
}

func (c *configBuilder) headers(at string, doc map[string]string) map[string]template {
	headers := map[string]template{}
	for _, written := range slices.Sorted(maps.Keys(doc)) {
		at, name := at+"."+written, http.CanonicalHeaderKey(written)
		value := c.template(at, doc[written])
		_, twice := headers[name]
		switch _, err := checkHeaderValue("", value.sample()); {
		case !httpToken.MatchString(name):
			c.Nest(at, errors.New("is not the name of a header"))
		case twice:
			c.Nest(at, errors.New("is given more than once"))
		case len(value.placeholders) > 0 && (name == "Host" || name == "Content-Type"):
			c.Nest(at, errors.New("may not depend on the execution"))
		default:
			c.Nest(at, err)
		}
		headers[name] = value
	}
	return headers
}

func (c *configBuilder) bodyEscaper(at string, body template, contentType string) escaper {
	switch kind, _, _ := mime.ParseMediaType(contentType); {
	case kind == "application/json" || strings.HasSuffix(kind, "+json"):
		// The sample has a letter for each placeholder, which is valid JSON only inside a string.
		// So no value can change the structure.
		if !json.Valid([]byte(body.sample())) {
			c.Nest(at, errors.New(`is not JSON with each placeholder inside a string, as in {"day": "${param.day}"}; `+
				`for another kind of body, set the header Content-Type`))
		}
		return escapeJSON
	case kind == "application/x-www-form-urlencoded":
		return escapeForm
	case strings.HasSuffix(kind, "/xml") || strings.HasSuffix(kind, "+xml"):
		return escapeXML
	case kind != "text/plain" && len(body.placeholders) > 0:
		c.Nest(at, fmt.Errorf("placeholders can be escaped only for JSON, XML, a form or text/plain, not for %.64q", contentType))
	}
	return escapeNothing
}

func (c httpCall) request(ctx context.Context, e *executor.Execution) (*http.Request, error) {
	address, err := c.url.fill(e, escapeURL)
	if err != nil {
		return nil, err
	}
	body, err := c.body.fill(e, c.escapeBody)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, c.method, address, strings.NewReader(body))
	if err != nil {
		return nil, permanentf("make the request: %w", withoutURL(err))
	}
	request.Header.Set("User-Agent", "hotaru-agent")
	request.Header.Set("Idempotency-Key", e.IdempotencyKey)
	if e.TraceParent != "" {
		request.Header.Set("Traceparent", e.TraceParent)
	}
	for name, header := range c.headers {
		value, err := header.fill(e, checkHeaderValue)
		if err != nil {
			return nil, err
		}
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

func (c httpCall) handle(ctx context.Context, e *executor.Execution) error {
	request, err := c.request(ctx, e)
	if err != nil {
		return err
	}
	// A path or query may hold a secret, which those who read logs are not to see.
	what := c.method + " " + request.URL.Host
	response, err := c.client.Do(request)
	if err != nil {
		return fmt.Errorf("%s: %w", what, withoutURL(err))
	}
	defer response.Body.Close()

	fmt.Fprintf(e.Output(), "%s: %s\n", what, response.Status)
	var last tail
	masked := e.Masking(&last)
	size, err := io.Copy(io.MultiWriter(e.Output(), masked), io.LimitReader(response.Body, maxResponseBytes))
	masked.Close()
	if size == maxResponseBytes {
		fmt.Fprintf(e.Output(), "\n[only the first %d KiB of a response are read]\n", maxResponseBytes>>10)
	}
	switch {
	case !c.expects(response.StatusCode):
		return last.appendTo(fmt.Errorf("%s: unexpected status %s", what, response.Status))
	case err != nil:
		return fmt.Errorf("%s: the response broke off: %w", what, err)
	}
	return nil
}

func (c httpCall) expects(status int) bool {
	return slices.Contains(c.status, status) || (len(c.status) == 0 && status/100 == 2)
}

func withoutURL(err error) error {
	if named, ok := errors.AsType[*url.Error](err); ok {
		return named.Err
	}
	return err
}
