package agent

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/shared/domain/document"
)

// placeholderPattern matches ${name}, one that is not closed, and the $${ that stands for ${.
var placeholderPattern = regexp.MustCompile(`\$\$\{|\$\{[^{}]*\}?`)

// template is text from the config with placeholders for an execution's values. Placeholder i
// comes after texts[i], and there is one text more than there are placeholders.
type template struct{ texts, placeholders []string }

// template fills in ${env.NAME} at once and as it is, since the operator sets it.
func (c *configBuilder) template(at, source string) template {
	t := template{texts: []string{""}}
	add := func(text string) { t.texts[len(t.texts)-1] += text }
	known := []string{"param.NAME", "env.NAME"}
	for _, f := range executionFields(&executor.Execution{}) {
		known = append(known, f.name)
	}
	done := 0
	for _, span := range placeholderPattern.FindAllStringIndex(source, -1) {
		add(source[done:span[0]])
		done = span[1]
		written := source[span[0]:span[1]]
		name, closed := strings.CutSuffix(written[2:], "}")
		switch kind, key, _ := strings.Cut(name, "."); {
		case written == "$${":
			add("${")
		case !closed:
			c.Nest(at, errors.New("a ${ is not closed; write $${ if it is meant as text"))
		case kind == "env" && key != "":
			value := os.Getenv(key)
			if value == "" {
				c.Nest(at, fmt.Errorf("the environment variable %.64s is not set", key))
			}
			add(value)
		case (kind == "param" && key != "") || slices.Contains(known, name):
			t.texts, t.placeholders = append(t.texts, ""), append(t.placeholders, name)
		default:
			c.Nest(at, fmt.Errorf("%.64s is not known; a parameter is ${param.NAME}, or else %s",
				written, document.Suggest(name, known[1:])))
		}
	}
	add(source[done:])
	return t
}

// sample is the text with a letter for each placeholder, for checking its form.
func (t template) sample() string { return strings.Join(t.texts, "x") }

// escaper makes a value harmless after the text so far, or says why it cannot be.
type escaper func(before, value string) (string, error)

func (t template) fill(e *executor.Execution, escape escaper) (string, error) {
	values := map[string]string{}
	for _, f := range executionFields(e) {
		values[f.name] = f.value
	}
	for name, value := range e.Params {
		values["param."+name] = value
	}
	text := t.texts[0]
	for i, name := range t.placeholders {
		value, given := values[name]
		if !given {
			return "", permanentf("the parameter %q is required", strings.TrimPrefix(name, "param."))
		}
		escaped, err := escape(text, value)
		if err != nil {
			return "", permanentf("${%s} %w", name, err)
		}
		text += escaped + t.texts[i+1]
	}
	return text, nil
}
