package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/executor"
)

const scriptHandler = "script"

type scriptsConfig struct {
	Interpreters map[string]argv   `json:"interpreters"`
	Dir          string            `json:"dir"`
	Env          map[string]string `json:"env"`
}

// scripts runs the code that is stored with a job.
type scripts struct {
	// interpreters maps a language to the command that a script's path is appended to.
	interpreters map[string][]string
	base         command
}

func (c *configBuilder) scripts(doc scriptsConfig) scripts {
	s := scripts{base: c.command("scripts", nil, doc.Dir, doc.Env), interpreters: map[string][]string{}}
	if doc.Interpreters == nil {
		s.interpreters = map[string][]string{"sh": {"sh"}, "bash": {"bash"}, "python3": {"python3", "-u"}}
	}
	for _, language := range slices.Sorted(maps.Keys(doc.Interpreters)) {
		at := "scripts.interpreters." + language
		if language == "" || strings.ContainsAny(language, `/\:`) {
			c.Nest(at, errors.New("a language's name must be fit to end a file's name"))
		}
		s.interpreters[language] = c.argv(at, doc.Interpreters[language])
	}
	return s
}

func (s scripts) handle(ctx context.Context, e *executor.Execution) error {
	if e.Script.Source == "" {
		return permanentf("the job has no script")
	}
	interpreter, known := s.interpreters[e.Script.Language]
	if !known {
		// Not permanent: another instance may have it.
		return fmt.Errorf("this agent has no interpreter for %q, only for: %s", e.Script.Language,
			strings.Join(slices.Sorted(maps.Keys(s.interpreters)), ", "))
	}
	folder, err := os.MkdirTemp("", "hotaru-script-")
	if err != nil {
		return fmt.Errorf("write the script: %w", err)
	}
	defer os.RemoveAll(folder)
	// Some interpreters go by the extension, and a shell takes CR for part of a word.
	path := filepath.Join(folder, "script."+e.Script.Language)
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(e.Script.Source, "\r\n", "\n")), 0o600); err != nil {
		return fmt.Errorf("write the script: %w", err)
	}
	cmd := s.base
	cmd.argv = slices.Concat(interpreter, []string{path})
	cmd.env = slices.Concat(cmd.env, []string{fmt.Sprint(envPrefix, "JOB_VERSION=", e.Script.Version)})
	return cmd.handle(ctx, e)
}
