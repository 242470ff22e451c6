package agent

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

const (
	defaultStopGrace = 10 * time.Second
	// maxStopGrace leaves time to confirm a stop before Hotaru gives up waiting for that.
	maxStopGrace = 20 * time.Second
)

// config is the file as it is written. docs/guides/agent.md describes the keys.
type config struct {
	Executor     string                   `json:"executor"`
	Gateways     []string                 `json:"gateways"`
	KeyFile      string                   `json:"keyFile"`
	TLS          *tlsConfig               `json:"tls"`
	Instance     string                   `json:"instance"`
	Labels       map[string]string        `json:"labels"`
	Concurrency  *int                     `json:"concurrency"`
	DrainTimeout spec.Duration            `json:"drainTimeout"`
	StopGrace    spec.Duration            `json:"stopGrace"`
	Handlers     map[string]handlerConfig `json:"handlers"`
	Scripts      scriptsConfig            `json:"scripts"`
}

type tlsConfig struct {
	CA         string `json:"ca"`
	Cert       string `json:"cert"`
	Key        string `json:"key"`
	ServerName string `json:"serverName"`
}

type handlerConfig struct {
	Command argv              `json:"command"`
	Shell   string            `json:"shell"`
	HTTP    *httpConfig       `json:"http"`
	Dir     string            `json:"dir"`
	Env     map[string]string `json:"env"`
}

// argv has pointers, so that a bare ~ or null is not taken for an empty argument.
type argv []*string

// Load reads and checks the config file at path. If it could be read at all, the
// error is jobfile.Mistakes. Only allowScripts makes the agent offer the handler "script".
func Load(path string, allowScripts bool) (*Agent, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var doc config
	place, err := jobfile.ReadSettings(path, file, &doc)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("find the folder of %s: %w", path, err)
	}
	if doc.TLS == nil && place.Has("tls") {
		// An empty tls key still asks for TLS.
		doc.TLS = &tlsConfig{}
	}
	c := configBuilder{folder: folder}
	agent := c.agent(doc, allowScripts)
	if mistakes := place.Mistakes(c.Err()); len(mistakes) > 0 {
		return nil, mistakes
	}
	return agent, nil
}

// configBuilder turns a config into an agent, and gathers all that is wrong with it.
type configBuilder struct {
	fault.Fields
	// folder is the config file's. Relative paths start there.
	folder    string
	stopGrace time.Duration
}

func (c *configBuilder) agent(doc config, allowScripts bool) *Agent {
	c.stopGrace = cmp.Or(c.duration("stopGrace", doc.StopGrace), defaultStopGrace)
	if c.stopGrace > maxStopGrace {
		c.Nest("stopGrace", fmt.Errorf("%s is longer than %s", doc.StopGrace, maxStopGrace))
	}
	a := &Agent{config: c.connection(doc), handlers: map[string]executor.Handler{}}
	for _, name := range slices.Sorted(maps.Keys(doc.Handlers)) {
		a.handlers[name] = c.handler(name, doc.Handlers[name])
	}
	scripts := c.scripts(doc.Scripts)
	if allowScripts {
		a.handlers[scriptHandler] = scripts.handle
	}
	if len(a.handlers) == 0 {
		c.Nest("handlers", errors.New("at least one is required, unless the agent is started with --allow-scripts"))
	}
	return a
}

func (c *configBuilder) connection(doc config) executor.Config {
	c.Nest("", job.CheckName("executor", doc.Executor))
	for i, address := range doc.Gateways {
		host, port, err := net.SplitHostPort(address)
		if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 ||
			strings.ContainsAny(host, "/, ") {
			c.Nest(fmt.Sprintf("gateways[%d]", i), fmt.Errorf("%.64q is not of the form host:port", address))
		}
	}
	config := executor.Config{
		Name: doc.Executor, Gateways: doc.Gateways, Instance: doc.Instance, Labels: doc.Labels,
		TLS: c.tls(doc.TLS), DrainTimeout: c.duration("drainTimeout", doc.DrainTimeout),
	}
	if doc.Concurrency != nil {
		config.Concurrency = *doc.Concurrency
		if config.Concurrency < 1 {
			c.Nest("concurrency", errors.New("must be 1 or more"))
		}
	}
	if doc.KeyFile != "" {
		key, read := c.file("keyFile", doc.KeyFile)
		config.Key = strings.TrimSpace(key)
		if read && (config.Key == "" || strings.Contains(config.Key, "\n")) {
			c.Nest("keyFile", fmt.Errorf("%s must hold the key, as one line", doc.KeyFile))
		}
	}
	return config
}

func (c *configBuilder) tls(doc *tlsConfig) *tls.Config {
	if doc == nil {
		return nil
	}
	config := &tls.Config{ServerName: doc.ServerName, MinVersion: tls.VersionTLS12}
	if doc.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if pem, read := c.file("tls.ca", doc.CA); read && !config.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			c.Nest("tls.ca", fmt.Errorf("%s holds no PEM certificate", doc.CA))
		}
	}
	if (doc.Cert == "") != (doc.Key == "") {
		c.Nest("tls", errors.New("cert and key must be given together"))
	} else if doc.Cert != "" {
		cert, certRead := c.file("tls.cert", doc.Cert)
		if key, keyRead := c.file("tls.key", doc.Key); certRead && keyRead {
			pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
			c.Nest("tls.cert", err)
			config.Certificates = []tls.Certificate{pair}
		}
	}
	return config
}

func (c *configBuilder) handler(name string, doc handlerConfig) executor.Handler {
	at := "handlers." + name
	if name == scriptHandler {
		c.Nest(at, errors.New("this name is kept for the handler that --allow-scripts offers"))
	} else if name == "" || strings.Contains(name, ",") || strings.TrimSpace(name) != name ||
		strings.ContainsFunc(name, unicode.IsControl) {
		c.Nest(at, errors.New("a name is not empty, and has no comma, no control character and no space at either end"))
	}
	switch command, shell, http := doc.Command != nil, doc.Shell != "", doc.HTTP != nil; {
	case command && !shell && !http:
		return c.command(at, c.argv(at+".command", doc.Command), doc.Dir, doc.Env).handle
	case shell && !command && !http:
		// Never cmd.exe, which would read the value of %NAME% as part of the line.
		return c.command(at, []string{"sh", "-c", doc.Shell}, doc.Dir, doc.Env).handle
	case http && !command && !shell:
		if doc.Dir != "" || doc.Env != nil {
			c.Nest(at, errors.New("dir and env are for a command, not for http"))
		}
		return c.httpCall(at+".http", *doc.HTTP).handle
	}
	c.Nest(at, errors.New("must have exactly one of command, shell and http"))
	return nil
}

func (c *configBuilder) argv(at string, doc argv) (words []string) {
	for i, word := range doc {
		if word == nil {
			c.Nest(fmt.Sprintf("%s[%d]", at, i), errors.New("has no value; if ~ or null is meant as text, put it in quotes"))
			return nil
		}
		words = append(words, *word)
	}
	if len(words) == 0 || words[0] == "" {
		c.Nest(at, errors.New("must start with a program"))
	}
	return words
}

func (c *configBuilder) command(at string, words []string, dir string, env map[string]string) command {
	cmd := command{argv: words, dir: c.path(dir), stopGrace: c.stopGrace}
	if info, err := os.Stat(cmd.dir); err != nil || !info.IsDir() {
		c.Nest(at+".dir", fmt.Errorf("%s is not a folder", cmd.dir))
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(env[name], 0) {
			c.Nest(at+".env."+name, errors.New("a variable has a name without =, and holds no NUL"))
		}
		cmd.env = append(cmd.env, name+"="+env[name])
	}
	return cmd
}

// file returns the text of a file that the config names, and whether it could be read.
func (c *configBuilder) file(at, written string) (string, bool) {
	text, err := jobfile.ReadFile(c.path(written), jobfile.MaxSettingsBytes)
	c.Nest(at, err)
	return text, err == nil
}

func (c *configBuilder) path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(c.folder, written)
}

// duration returns zero for a key that was left out.
func (c *configBuilder) duration(at string, text spec.Duration) time.Duration {
	if text == "" {
		return 0
	}
	value, err := text.Parse()
	c.Nest(at, err)
	if err == nil && value <= 0 {
		c.Nest(at, errors.New("must be longer than 0s"))
	}
	return value
}
