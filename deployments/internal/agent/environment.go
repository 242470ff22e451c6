package agent

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hotaru/hotaru/contracts/executor"
)

const (
	envPrefix   = "HOTARU_"
	paramPrefix = envPrefix + "PARAM_"
)

// field is a value that a handler is given about its execution.
type field struct {
	// name is its placeholder in an HTTP call. variable follows envPrefix for a command.
	name, variable, value string
}

func executionFields(e *executor.Execution) []field {
	return []field{
		{"execution", "EXECUTION", e.ID},
		{"job", "JOB", e.Job},
		{"scheduledAt", "SCHEDULED_AT", e.ScheduledAt.Format(time.RFC3339Nano)},
		{"attempt", "ATTEMPT", strconv.Itoa(e.Attempt)},
		{"idempotencyKey", "IDEMPOTENCY_KEY", e.IdempotencyKey},
		{"fencingToken", "FENCING_TOKEN", strconv.FormatInt(e.FencingToken, 10)},
		{"item", "ITEM", strconv.Itoa(e.Item)},
		{"items", "ITEMS", strconv.Itoa(e.Items)},
		{"itemParam", "ITEM_PARAM", e.ItemParam},
	}
}

// environment is the agent's own, then the config's, then the execution's. The
// agent's HOTARU_ variables are left out: they hold the integration key, and maybe more.
func environment(configured []string, e *executor.Execution) ([]string, error) {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), envPrefix) })
	env = append(env, configured...)
	for _, f := range executionFields(e) {
		env = append(env, envPrefix+f.variable+"="+f.value)
	}
	if e.TraceParent != "" {
		env = append(env, "TRACEPARENT="+e.TraceParent)
	}
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(e.Params)) {
		variable := paramPrefix + strings.Map(variableRune, name)
		if other, taken := names[variable]; taken {
			return nil, permanentf("the parameters %q and %q would both be %s", other, name, variable)
		}
		if strings.ContainsRune(e.Params[name], 0) {
			return nil, permanentf("the parameter %q holds NUL, which an environment variable cannot", name)
		}
		names[variable] = name
		env = append(env, variable+"="+e.Params[name])
	}
	return env, nil
}

func variableRune(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return unicode.ToUpper(r)
	}
	return '_'
}
