package kubernetes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/importers"
)

var (
	shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// expansion finds $(NAME), and the $$ that stands for one $.
	expansion = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
)

// translatePod has the agent run the first container's command, and lists what it must be given for that.
func translatePod(d *importers.Draft, c cronJob) {
	pod := c.Spec.JobTemplate.Spec.Template.Spec
	main := pod.Containers[0]
	d.SetLabel("image", main.Image)
	d.Note(importers.Changed, "no container is started: run `hotaru agent --allow-scripts` as the executor %s in the image %.300s",
		d.Executor, main.Image)
	for _, other := range slices.Concat(pod.InitContainers, pod.Containers[1:]) {
		d.Note(importers.Lost, "the container %.64s (%.300s): only the first container's command is run", other.Name, other.Image)
	}
	for _, mount := range main.VolumeMounts {
		d.Note(importers.Lost, "the volume %.64s: mount it at %.300s in the agent's pod", mount.Name, mount.MountPath)
	}
	for _, from := range main.EnvFrom {
		d.Note(importers.Lost, "the variables of %s: give them to the agent", describeSource(from.Secret, from.ConfigMap))
	}

	s := script{Draft: d, words: map[string]string{}, hasEnvFrom: len(main.EnvFrom) > 0}
	if c.Spec.JobTemplate.Spec.CompletionMode == "Indexed" {
		s.set("JOB_COMPLETION_INDEX", `"$HOTARU_ITEM"`)
	}
	for _, v := range main.Env {
		s.addVariable(v, c.Metadata.Namespace)
	}
	if main.WorkingDir != "" {
		s.lines = append(s.lines, "cd "+importers.Quote(main.WorkingDir)+" || exit")
	}
	run := []string{"exec"}
	if len(s.unexported) > 0 {
		run = slices.Concat(run, []string{"env"}, s.unexported)
	}
	if len(main.Command) == 0 {
		run = append(run, `${ENTRYPOINT:?"set it for the agent to what the image runs"}`)
		d.Note(importers.Lost, "the image's entry point, which a manifest does not show: set ENTRYPOINT for the agent, "+
			"or write it into the script")
	}
	for _, word := range slices.Concat(main.Command, main.Args) {
		run = append(run, s.expand(word))
	}
	d.SetScript(append(s.lines, strings.Join(run, " "))...)
}

func describeSource(secret, configMap *reference) string {
	switch {
	case secret != nil:
		return fmt.Sprintf("the Secret %.253s", secret.Name)
	case configMap != nil:
		return fmt.Sprintf("the ConfigMap %.253s", configMap.Name)
	default:
		return "the pod"
	}
}

// script gathers the lines that set a container's variables.
type script struct {
	*importers.Draft
	lines []string
	// words has the word for sh that stands for each variable so far.
	words map[string]string
	// unexported has NAME=value for the names that sh cannot export, such as spring.profile.
	unexported []string
	// hasEnvFrom is set if envFrom may define any other name.
	hasEnvFrom bool
}

func (s *script) set(name, word string) {
	if shellName.MatchString(name) {
		s.lines = append(s.lines, "export "+name+"="+word)
		s.words[name] = `"${` + name + `}"`
		return
	}
	holder := fmt.Sprintf("hotaru_value_%d", len(s.unexported))
	s.lines = append(s.lines, holder+"="+word)
	s.words[name] = `"${` + holder + `}"`
	s.unexported = append(s.unexported, importers.Quote(name)+"="+s.words[name])
}

func (s *script) addVariable(v variable, namespace string) {
	switch from := v.ValueFrom; {
	case from == nil && s.refersToVariable(v.Value):
		s.set(v.Name, s.expand(v.Value))
	case from == nil:
		s.set(v.Name, s.EnvValue(v.Name, unescape(v.Value)))
	case from.Field.Path == "metadata.namespace":
		s.set(v.Name, importers.Quote(namespace))
	case strings.Contains(from.Field.Path, "batch.kubernetes.io/job-completion-index"):
		s.set(v.Name, `"$HOTARU_ITEM"`)
	default:
		source := cmp.Or(from.Secret, from.ConfigMap, &reference{Key: cmp.Or(from.Field.Path, "a resource")})
		s.Note(importers.Lost, "the value of %.253s, which is %.253s of %s: give it to the agent", v.Name, source.Key,
			describeSource(from.Secret, from.ConfigMap))
		if !shellName.MatchString(v.Name) {
			return
		}
		// The pod would not have started without it, so neither does the command.
		s.words[v.Name] = `"${` + v.Name + `}"`
		if !source.Optional {
			s.lines = append(s.lines, `: "${`+v.Name+`?must be set for the agent}"`)
		}
	}
}

// refersToVariable reports whether text has a $(NAME) that may be replaced.
func (s *script) refersToVariable(text string) bool {
	return slices.ContainsFunc(expansion.FindAllString(text, -1), func(found string) bool {
		name := strings.TrimSuffix(found[2:], ")")
		_, known := s.words[name]
		return found != "$$" && (known || s.hasEnvFrom && shellName.MatchString(name))
	})
}

// unescape expands a text that refers to no variable.
func unescape(text string) string {
	return expansion.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return found
	})
}

// expand returns text as one word for sh. As in Kubernetes, a reference to an unknown name stays as it is.
func (s *script) expand(text string) string {
	var word, plain strings.Builder
	flush := func() {
		if plain.Len() > 0 {
			word.WriteString(importers.Quote(plain.String()))
			plain.Reset()
		}
	}
	done := 0
	for _, at := range expansion.FindAllStringIndex(text, -1) {
		plain.WriteString(text[done:at[0]])
		found := text[at[0]:at[1]]
		done = at[1]
		name := strings.TrimSuffix(found[2:], ")")
		switch value, known := s.words[name]; {
		case found == "$$":
			plain.WriteByte('$')
		case known:
			flush()
			word.WriteString(value)
		case s.hasEnvFrom && shellName.MatchString(name):
			flush()
			fmt.Fprintf(&word, `"${%s-\$(%[1]s)}"`, name)
		default:
			plain.WriteString(found)
		}
	}
	plain.WriteString(text[done:])
	flush()
	return cmp.Or(word.String(), "''")
}
