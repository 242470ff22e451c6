//go:build unix

package deploy_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/hotaru/hotaru/e2e/harness"
)

type manifests struct {
	workloads []workload
	services  []core.Service
	budgets   []policy.PodDisruptionBudget
}

// workload is what a Deployment and a StatefulSet have in common.
type workload struct {
	name     string
	replicas int32
	selector *meta.LabelSelector
	pod      core.PodTemplateSpec
	// service gives a StatefulSet's pods their names.
	service string
}

// decode is as strict as the API server: about unknown keys, repeated ones, and their case.
func decode[T any](t *testing.T, document string) (value T) {
	t.Helper()
	refused, err := json.UnmarshalStrict(harness.Must(yaml.YAMLToJSONStrict([]byte(document)))(t), &value)
	if err := errors.Join(append(refused, err)...); err != nil {
		t.Fatalf("%v in:\n%s", err, document)
	}
	return value
}

func readManifests(t *testing.T) (m manifests) {
	t.Helper()
	kustomization := decode[struct {
		meta.TypeMeta
		Resources []string `json:"resources"`
	}](t, read(t, "deployments/kubernetes/kustomization.yaml"))
	for _, file := range kustomization.Resources {
		for document := range strings.SplitSeq(read(t, "deployments/kubernetes", file), "\n---\n") {
			head := decode[map[string]any](t, document)
			switch kind := fmt.Sprint(head["apiVersion"], " ", head["kind"]); kind {
			case "apps/v1 Deployment":
				d := decode[apps.Deployment](t, document)
				m.workloads = append(m.workloads, workload{name: d.Name, replicas: *d.Spec.Replicas, selector: d.Spec.Selector, pod: d.Spec.Template})
			case "apps/v1 StatefulSet":
				s := decode[apps.StatefulSet](t, document)
				m.workloads = append(m.workloads, workload{name: s.Name, replicas: *s.Spec.Replicas, selector: s.Spec.Selector, pod: s.Spec.Template, service: s.Spec.ServiceName})
			case "v1 Service":
				m.services = append(m.services, decode[core.Service](t, document))
			case "policy/v1 PodDisruptionBudget":
				m.budgets = append(m.budgets, decode[policy.PodDisruptionBudget](t, document))
			default:
				t.Fatalf("%s has a %s, which this test does not check", file, kind)
			}
		}
	}
	return m
}

// selected returns the one workload whose pods match.
func (m manifests) selected(t *testing.T, by string, selector *meta.LabelSelector) workload {
	t.Helper()
	matcher := harness.Must(meta.LabelSelectorAsSelector(selector))(t)
	found := slices.DeleteFunc(slices.Clone(m.workloads), func(w workload) bool { return !matcher.Matches(labels.Set(w.pod.Labels)) })
	if len(found) != 1 {
		t.Fatalf("%s selects %d workloads with %s, want one", by, len(found), matcher)
	}
	return found[0]
}

// port returns the number of a port that the container declares, or nothing.
func (w workload) port(port intstr.IntOrString) string {
	for _, declared := range w.pod.Spec.Containers[0].Ports {
		if declared.Name == port.String() || declared.ContainerPort == port.IntVal {
			return fmt.Sprint(declared.ContainerPort)
		}
	}
	return ""
}

func (m manifests) containers(t *testing.T) (all []container) {
	t.Helper()
	for _, w := range m.workloads {
		spec := w.pod.Spec.Containers[0]
		name, _, _ := strings.Cut(spec.Image, ":")
		c := image(t, w.name, strings.TrimPrefix(name, "hotaru-"))
		for _, variable := range spec.Env {
			c.env[variable.Name] = variable.Value
			if variable.ValueFrom != nil {
				c.env[variable.Name] = "from elsewhere"
			}
		}
		for _, port := range spec.Ports {
			c.ports = append(c.ports, fmt.Sprint(port.ContainerPort))
		}
		for _, p := range []*core.Probe{spec.StartupProbe, spec.LivenessProbe, spec.ReadinessProbe} {
			if p == nil || p.HTTPGet == nil {
				t.Fatalf("%s needs all three probes, over HTTP", w.name)
			}
			c.probes = append(c.probes, probe{port: w.port(p.HTTPGet.Port), path: p.HTTPGet.Path})
		}
		c.probes = append(c.probes, probe{port: w.pod.Annotations["prometheus.io/port"], path: w.pod.Annotations["prometheus.io/path"]})
		c.grace = time.Duration(*w.pod.Spec.TerminationGracePeriodSeconds) * time.Second
		if spec.Lifecycle != nil {
			c.grace -= time.Duration(harness.Must(strconv.Atoi(spec.Lifecycle.PreStop.Exec.Command[1]))(t)) * time.Second
		}
		for i := range w.replicas {
			if w.service != "" {
				c.hosts = append(c.hosts, fmt.Sprintf("%s-%d.%s", w.name, i, w.service))
			}
		}
		all = append(all, c)
	}
	return all
}

func TestManifestsFitThePrograms(t *testing.T) {
	checkInstallation(t, readManifests(t).containers(t))
}

func TestSelectorsMatchTheirOwnPods(t *testing.T) {
	m := readManifests(t)
	headless, budgeted := map[string]string{}, map[string]bool{}
	for _, s := range m.services {
		w := m.selected(t, s.Name, &meta.LabelSelector{MatchLabels: s.Spec.Selector})
		for _, port := range s.Spec.Ports {
			if w.port(port.TargetPort) != fmt.Sprint(port.Port) {
				t.Errorf("%s sends port %d to %s, which is not that port of %s", s.Name, port.Port, &port.TargetPort, w.name)
			}
		}
		if s.Spec.ClusterIP == core.ClusterIPNone {
			headless[w.name] = s.Name
		}
	}
	for _, b := range m.budgets {
		w := m.selected(t, b.Name, b.Spec.Selector)
		budgeted[w.name] = b.Spec.MaxUnavailable.IntValue() > 0 && b.Spec.MaxUnavailable.IntValue() < int(w.replicas)
	}
	for _, w := range m.workloads {
		if other := m.selected(t, w.name, w.selector); other.name != w.name {
			t.Errorf("%s selects the pods of %s", w.name, other.name)
		}
		for _, spread := range w.pod.Spec.TopologySpreadConstraints {
			if !maps.Equal(spread.LabelSelector.MatchLabels, w.selector.MatchLabels) {
				t.Errorf("%s is spread by other labels than its own", w.name)
			}
		}
		if headless[w.name] != w.service {
			t.Errorf("%s names the service %q, but its headless one is %q", w.name, w.service, headless[w.name])
		}
		if !budgeted[w.name] {
			t.Errorf("%s needs a budget that lets one pod go and keeps one", w.name)
		}
	}
}

func TestAnOutageOfAStoreRestartsNoPod(t *testing.T) {
	for _, c := range readManifests(t).containers(t) {
		if startup, liveness, readiness := c.probes[0], c.probes[1], c.probes[2]; startup.path != "/healthz" || liveness.path != "/healthz" || readiness.path != "/readyz" {
			t.Errorf("%s: only readiness may ask /readyz: %v", c.where, c.probes)
		}
	}
}

func TestPodsRunAsTheImagesUserWithoutPrivileges(t *testing.T) {
	m := readManifests(t)
	for i, c := range m.containers(t) {
		pod, own := m.workloads[i].pod.Spec.SecurityContext, m.workloads[i].pod.Spec.Containers[0].SecurityContext
		if user := readDockerfile(t, c.program).all("USER"); !*pod.RunAsNonRoot || fmt.Sprintf("%d:%d", *pod.RunAsUser, *pod.RunAsGroup) != user {
			t.Errorf("%s must run as %s", c.where, user)
		}
		if *own.AllowPrivilegeEscalation || !*own.ReadOnlyRootFilesystem || !slices.Contains(own.Capabilities.Drop, "ALL") {
			t.Errorf("%s has privileges: %v", c.where, own)
		}
	}
}

func TestTheDocsCreateEveryKeyThatPodsRead(t *testing.T) {
	page := read(t, "docs/guides/deployment.md")
	for _, w := range readManifests(t).workloads {
		for _, variable := range w.pod.Spec.Containers[0].Env {
			var key string
			switch from := variable.ValueFrom; {
			case from == nil:
				continue
			case from.SecretKeyRef != nil:
				key = from.SecretKeyRef.Key
			default:
				key = from.ConfigMapKeyRef.Key
			}
			if !strings.Contains(page, "--from-literal="+key+"=") {
				t.Errorf("%s reads the key %s, which the docs do not create", w.name, key)
			}
		}
	}
}
