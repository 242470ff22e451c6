package kubernetes_test

import (
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/importers/importtest"
	"github.com/hotaru/hotaru/deployments/internal/importers/kubernetes"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

//go:embed testdata/cronjobs.yaml
var sample string

func translate(text, zone string) (importers.Translation, error) {
	translator := kubernetes.Translator{Options: kubernetes.Options{Zone: zone, Namespace: "default"}}
	documents, err := jobfile.ReadValues("in.yaml", strings.NewReader(text))
	if err == nil {
		err = translator.Add(documents)
	}
	return translator.Translation, err
}

func imported(t *testing.T, text string) importers.Result {
	t.Helper()
	translation, err := translate(text, "UTC")
	if err != nil {
		t.Fatal(err)
	}
	return importtest.Finish(t, translation)
}

// manifest takes the further keys of the Job, each with a comma after it, and those of the container.
func manifest(schedule, ofJob, ofContainer string) string {
	return fmt.Sprintf(`{kind: CronJob, metadata: {name: one}, spec: {schedule: %q, jobTemplate: {spec: {%s template: {spec: {containers: [{image: app, %s}]}}}}}}`,
		schedule, ofJob, ofContainer)
}

func TestAListFromKubectlCarriesOverWithNothingLost(t *testing.T) {
	result := imported(t, sample)
	want := spec.Job{
		ID: "billing.settle", Group: "billing", Executor: "billing.settler", Handler: "script", StartPaused: true, Timeout: "10m",
		Labels: map[string]string{
			"app.kubernetes.io/name": "billing", "image": "registry.example.com:5000/team/settler:1.4", "import": "stopped", "imported-from": "test",
		},
		Schedule: spec.Schedule{Cron: "*/30 2 * * *", Zone: "Asia/Shanghai", Dialect: "unix", DST: "wall"},
		Misfire:  spec.Misfire{Policy: "skip", Grace: "3m20s"},
		Overlap:  spec.Overlap{Policy: "replace"},
		Dispatch: spec.Dispatch{Mode: "sharding", Items: 4, Allocation: "dynamic", PerInstance: 2},
		Retry:    spec.Retry{Attempts: 3, Backoff: "10s", MaxBackoff: "6m"},
		Script:   spec.Script{Source: "exec echo 'a long argument that kubectl folds over two lines, since it is wider than eighty columns'\n"},
	}
	if len(result.Jobs) != 1 || !reflect.DeepEqual(result.Jobs[0].Job, want) || result.Count(importers.Lost) != 0 {
		t.Errorf("got %+v", result.File())
	}
	importtest.ExpectNotes(t, result, "in.yaml:1: passed over: a ConfigMap", "stopped: billing.settle: was suspended", "no container is started",
		"parallelism holds for each instance", "backoffLimit holds for each item", "activeDeadlineSeconds bounds each attempt")
}

func TestEachNamespaceHasItsOwnExecutorAndASharedOneIsNoted(t *testing.T) {
	in := func(namespace, name, image string) string {
		return strings.NewReplacer("name: one", "name: "+name+", namespace: "+namespace, "image: app", "image: "+image).
			Replace(manifest("@daily", "", "command: [run]")) + "\n---\n"
	}
	result := imported(t, in("prod", "b", "shop:1")+in("staging", "b", "shop:2")+in("prod", "c", "shop:3"))
	importtest.ExpectNotes(t, result, "prod.c: the executor prod.shop covers different images, shop:3 here and shop:1 for prod.b")
	if prod, staging := result.Jobs[0], result.Jobs[1]; prod.Executor != "prod.shop" || staging.Executor != "staging.shop" || len(staging.Notes) != 1 {
		t.Errorf("got %+v", result.File())
	}
}

func TestADeadlineNeverStartsSeveralRunsAfterAnOutage(t *testing.T) {
	for _, c := range []struct {
		schedule, seconds string
		want              spec.Misfire // Empty is the default, fire-once.
	}{
		{"*/5 * * * *", "86400", spec.Misfire{}},
		{"*/5 * * * *", "300", spec.Misfire{}},
		{"0 0,9,10 * * *", "3600", spec.Misfire{}},
		{"@every 1m", "90", spec.Misfire{}},
		{"*/5 * * * *", "299", spec.Misfire{Policy: "skip", Grace: "4m59s"}},
	} {
		text := strings.Replace(manifest(c.schedule, "", "command: [run]"), "schedule:", "startingDeadlineSeconds: "+c.seconds+", schedule:", 1)
		if got := imported(t, text).Jobs[0].Misfire; got != c.want {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestAPasswordWithDollarSignsIsNotInTheScript(t *testing.T) {
	job := imported(t, manifest("@daily", "", `command: [printenv, DB_PASSWORD], env: [{name: DB_PASSWORD, value: "pa$$word$(NONE)"}]`)).Jobs[0].Job
	if got, err := importtest.RunScript(t, job); got != "pa$word$(NONE)\n" || strings.Contains(job.Script.Source, "word") || len(job.SecretParams) != 1 {
		t.Errorf("printed %q: %v\n%s", got, err, job.Script.Source)
	}
}

func TestSlotsAreThoseOfKubernetes(t *testing.T) {
	for schedule, want := range map[string]string{
		"0 6 */10 * fri":               "Tue 1 06:00, Fri 4 06:00, Fri 11 06:00",
		"0 6 1,* * fri":                "Fri 4 06:00, Fri 11 06:00, Fri 18 06:00",
		"0 6 */10 * ?":                 "Tue 1 06:00, Fri 11 06:00, Mon 21 06:00",
		"CRON_TZ=Asia/Tokyo 0 6 * * *": "Wed 2 06:00, Thu 3 06:00, Fri 4 06:00",
		"@every 1h30m":                 "Tue 1 01:30, Tue 1 03:00, Tue 1 04:30",
	} {
		if got := importtest.Slots(t, imported(t, manifest(schedule, "", "command: [run]")).Jobs[0].Schedule); got != want {
			t.Errorf("%s fires at %s, want %s", schedule, got, want)
		}
	}
}

func TestTheCommandGetsItsArgumentsAndVariablesAsInAPod(t *testing.T) {
	const printArgs = `command: [printf, "[%s]"], `
	for container, want := range map[string]string{
		printArgs + `args: ["it's $HOME *", "", "$(A)-$$(A)-$(NONE)", "$(B)"], ` +
			`env: [{name: A, value: "x  y"}, {name: B, value: "$(A)!"}]`: "[it's $HOME *][][x  y-$(A)-$(NONE)][x  y!]",
		printArgs + `args: ["$(GIVEN)", "$(NONE)"], envFrom: [{secretRef: {name: db}}]`:                       "[to the agent][$(NONE)]",
		printArgs + `args: ["$(GIVEN)"], env: [{name: GIVEN, valueFrom: {secretKeyRef: {name: db, key: k}}}]`: "[to the agent]",
		`command: [printenv, spring.profile], env: [{name: spring.profile, value: prod}]`:                     "prod\n",
		`command: [printenv, API_TOKEN], env: [{name: API_TOKEN, value: "s3 cret"}]`:                          "s3 cret\n",
		`command: [printenv, JOB_COMPLETION_INDEX]`:                                                           "3\n",
		`command: [pwd], workingDir: /`:                                                                       "/\n",
		`args: [only, args]`:                                                                                  "only args\n",
	} {
		job := imported(t, manifest("@daily", "completions: 4, completionMode: Indexed,", container)).Jobs[0].Job
		if got, err := importtest.RunScript(t, job, "GIVEN=to the agent", "HOTARU_ITEM=3", "ENTRYPOINT=echo"); got != want || err != nil {
			t.Errorf("%s printed %q, want %q: %v\n%s", container, got, want, err, job.Script.Source)
		}
	}
}

func TestWhatOnlyAPodHasIsListedAndAMissingSecretStopsTheCommand(t *testing.T) {
	result := imported(t, manifest("@daily", "podFailurePolicy: {rules: [x]},", `command: [echo, ran], resources: {limits: {cpu: 1}},
  volumeMounts: [{name: data, mountPath: /data}], env: [{name: PW, valueFrom: {secretKeyRef: {name: db, key: password}}}]}, {name: proxy, image: envoy`))
	importtest.ExpectNotes(t, result, "the value of PW, which is password of the Secret db", "the volume data: mount it at /data",
		"the container proxy (envoy)", "the pod's resources", "podFailurePolicy: Hotaru has no such")
	job := result.Jobs[0].Job
	if got, err := importtest.RunScript(t, job); err == nil || !strings.Contains(got, "PW: must be set") || job.Labels["import"] != "incomplete" {
		t.Errorf("printed %q: %v", got, err)
	}
	if job.Retry.Attempts != 7 || job.Overlap.Policy != "allow" {
		t.Errorf("the defaults of Kubernetes became %+v", job)
	}
}

func TestABadManifestIsLeftOutAndTheOthersAreKept(t *testing.T) {
	good := manifest("@daily", "", "command: [run]")
	result := imported(t, strings.Join([]string{
		manifest("@daily", "backoffLimit: many,", "name: a"), manifest("@daily", "completions: 1001,", "name: a"), manifest("", "", "name: a"),
		"{apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow}", good, good,
	}, "\n---\n"))
	importtest.ExpectNotes(t, result, "in.yaml:1: spec.jobTemplate.spec.backoffLimit must be a whole number", "in.yaml:3: it has 1001 completions",
		"in.yaml:5: spec.schedule is missing", `left out: in.yaml:7: is of the kind "CronWorkflow"`, "in.yaml:11: its id default.one is also")
	if len(result.Jobs) != 1 {
		t.Errorf("got %+v", result.File())
	}
	if _, err := translate(good, ""); err == nil || !strings.Contains(err.Error(), "has no timeZone; give --zone") {
		t.Errorf("without a zone: %v", err)
	}
}

func TestManifestsAreBoundedTogether(t *testing.T) {
	documents, err := jobfile.ReadValues("in.yaml", strings.NewReader("a: &a "+strings.Repeat("x", 50<<10)+"\nb: ["+strings.Repeat("*a,", 1200)+"]"))
	if err != nil {
		t.Fatal(err)
	}
	var translator kubernetes.Translator
	if err := translator.Add(slices.Repeat(documents, 4)); err != nil {
		t.Fatal(err)
	}
	if err := translator.Add(documents); err == nil || !strings.Contains(err.Error(), "more than 256 MiB together") {
		t.Errorf("got %v", err)
	}
}

func FuzzAnyManifestGivesAValidFileOrAnError(f *testing.F) {
	f.Add(sample)
	f.Add(manifest("TZ=UTC * * */2 * 1", "parallelism: 3,", `args: ["$(a.b)$$"], env: [{name: a.b, value: "\r\n"}, {name: A_KEY, value: k}], envFrom: [{}]`))
	f.Fuzz(func(t *testing.T, text string) {
		if translation, err := translate(text, "UTC"); err == nil {
			importtest.Finish(t, translation)
		}
	})
}
