package kubernetes

// cronJob has the fields of a manifest that are translated.
type cronJob struct {
	Metadata struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Schedule                string `json:"schedule"`
		TimeZone                string `json:"timeZone"`
		ConcurrencyPolicy       string `json:"concurrencyPolicy"`
		StartingDeadlineSeconds *int64 `json:"startingDeadlineSeconds"`
		Suspend                 bool   `json:"suspend"`
		JobTemplate             struct {
			Spec jobSpec `json:"spec"`
		} `json:"jobTemplate"`
	} `json:"spec"`
}

type jobSpec struct {
	BackoffLimit          *int64 `json:"backoffLimit"`
	BackoffLimitPerIndex  *int64 `json:"backoffLimitPerIndex"`
	ActiveDeadlineSeconds int64  `json:"activeDeadlineSeconds"`
	Completions           *int   `json:"completions"`
	CompletionMode        string `json:"completionMode"`
	Parallelism           *int   `json:"parallelism"`
	Suspend               bool   `json:"suspend"`
	Template              struct {
		Spec podSpec `json:"spec"`
	} `json:"template"`
}

type podSpec struct {
	ActiveDeadlineSeconds int64       `json:"activeDeadlineSeconds"`
	Containers            []container `json:"containers"`
	InitContainers        []container `json:"initContainers"`
}

type container struct {
	Name       string     `json:"name"`
	Image      string     `json:"image"`
	Command    []string   `json:"command"`
	Args       []string   `json:"args"`
	WorkingDir string     `json:"workingDir"`
	Env        []variable `json:"env"`
	EnvFrom    []struct {
		Secret    *reference `json:"secretRef"`
		ConfigMap *reference `json:"configMapRef"`
	} `json:"envFrom"`
	VolumeMounts []struct {
		Name      string `json:"name"`
		MountPath string `json:"mountPath"`
	} `json:"volumeMounts"`
}

type variable struct {
	Name      string `json:"name"`
	Value     string `json:"value"`
	ValueFrom *struct {
		Secret    *reference `json:"secretKeyRef"`
		ConfigMap *reference `json:"configMapKeyRef"`
		Field     struct {
			Path string `json:"fieldPath"`
		} `json:"fieldRef"`
	} `json:"valueFrom"`
}

type reference struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Optional bool   `json:"optional"`
}

// The keys that are translated, or that only tell Kubernetes how to tidy up.
var (
	knownOfCronJob = []string{
		"schedule", "timeZone", "concurrencyPolicy", "startingDeadlineSeconds", "suspend", "jobTemplate",
		"successfulJobsHistoryLimit", "failedJobsHistoryLimit",
	}
	knownOfJob = []string{
		"backoffLimit", "backoffLimitPerIndex", "activeDeadlineSeconds", "completions", "completionMode", "parallelism", "suspend",
		"template",
		"ttlSecondsAfterFinished", "podReplacementPolicy", "manualSelector",
	}
	knownOfPod       = []string{"activeDeadlineSeconds", "containers", "initContainers", "restartPolicy"}
	knownOfContainer = []string{
		"name", "image", "command", "args", "workingDir", "env", "envFrom", "volumeMounts",
		"imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy",
	}
)

// apiDefaults are what the API server adds to a pod that did not ask for them.
var apiDefaults = map[string]string{
	"dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": "30",
}
