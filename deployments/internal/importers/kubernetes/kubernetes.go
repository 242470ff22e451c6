// Package kubernetes translates CronJob manifests into jobs for the agent. It is pure.
package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// maxBytes bounds all manifests together, with their aliases written out.
const maxBytes = 256 << 20

// Options is what a manifest may not say.
type Options struct {
	// Executor is the agent's. If it is empty, each image of each namespace has its own.
	Executor string
	// Zone is that of kube-controller-manager, or empty.
	Zone      string
	Namespace string
}

// Translator takes the documents of one file after another.
type Translator struct {
	importers.Translation
	Options
	objects, bytes int
	// firstOf has the first job of each executor.
	firstOf map[string]*importers.Draft
}

// Add translates the CronJobs among the documents. An error is the input's fault, and ends the import.
func (t *Translator) Add(documents []jobfile.Value) error {
	for _, document := range documents {
		t.bytes += document.Size()
		if t.bytes > maxBytes {
			return fault.New(fault.Invalid, "", "%s: the manifests have more than %d MiB together; import them in parts", document.Place(),
				maxBytes>>20)
		}
		objects := []jobfile.Value{document}
		itemKind, isList := strings.CutSuffix(document.Get("kind").Text(), "List")
		if isList {
			objects = document.Get("items").Items()
		} else if items := document.Items(); len(items) > 0 {
			objects = items
		}
		for _, object := range objects {
			t.objects++
			if t.objects > importers.MaxJobs {
				return fault.New(fault.Invalid, "", "%s: there are more than %d objects; import them in parts", object.Place(),
					importers.MaxJobs)
			}
			// The API's own CronJobList leaves the kind out of its items.
			if err := t.add(object, cmp.Or(object.Get("kind").Text(), itemKind)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Translator) add(object jobfile.Value, kind string) error {
	switch version := object.Get("apiVersion").Text(); {
	case kind == "CronJob" && (version == "" || strings.HasPrefix(version, "batch/")):
	case strings.Contains(strings.ToLower(kind), "cron") || object.Get("spec", "schedule").Text() != "" ||
		len(object.Get("items").Items()) > 0:
		// It may be, or hold, something that runs on a schedule.
		t.Note(importers.LeftOut, object.Place(), "is of the kind %.64q in %.64q; only CronJob in batch/v1 is translated", kind, version)
		return nil
	case kind == "":
		t.Note(importers.Remark, object.Place(), "passed over: it has no kind")
		return nil
	default:
		t.Note(importers.Remark, object.Place(), "passed over: a %.64s", kind)
		return nil
	}

	var c cronJob
	err := object.Decode(&c)
	c.Metadata.Namespace = cmp.Or(c.Metadata.Namespace, t.Namespace)
	template := c.Spec.JobTemplate.Spec
	d := &importers.Draft{
		Job:    spec.Job{ID: c.Metadata.Namespace + "." + c.Metadata.Name, Group: c.Metadata.Namespace, Labels: c.Metadata.Labels},
		Origin: fmt.Sprintf("CronJob %.64s/%.64s at %s", c.Metadata.Namespace, c.Metadata.Name, object.Place()),
	}
	switch {
	case err != nil:
	case c.Metadata.Name == "":
		err = errors.New("metadata.name is missing")
	case c.Spec.Schedule == "":
		err = errors.New("spec.schedule is missing")
	case len(template.Template.Spec.Containers) == 0:
		err = errors.New("spec.jobTemplate.spec.template.spec.containers is missing")
	default:
		err = translatePolicies(d, c)
	}
	if err != nil {
		t.Note(importers.LeftOut, d.Origin, "%v", err)
		return nil
	}
	d.Schedule = translateSchedule(d, c.Spec.Schedule, cmp.Or(c.Spec.TimeZone, t.Zone))
	if d.Schedule.Zone == "" {
		return fault.New(fault.Invalid, "", "%s has no timeZone; give --zone, with that of kube-controller-manager, which is usually UTC",
			d.Origin)
	}
	translateDeadline(d, c.Spec.StartingDeadlineSeconds)
	// With the namespace in the name, staging's agent is never given production's job.
	d.Executor = cmp.Or(t.Executor, c.Metadata.Namespace+"."+imageName(template.Template.Spec.Containers[0].Image))
	translatePod(d, c)
	t.noteOtherImage(d)
	noteOtherKeys(d, object.Get("spec"))
	t.Drafts = append(t.Drafts, d)
	return nil
}

// noteOtherImage warns of an executor with several images, since any of its instances may get any of its jobs.
func (t *Translator) noteOtherImage(d *importers.Draft) {
	if t.firstOf == nil {
		t.firstOf = map[string]*importers.Draft{}
	}
	if first := t.firstOf[d.Executor]; first == nil {
		t.firstOf[d.Executor] = d
	} else if first.Labels["image"] != d.Labels["image"] {
		d.Note(importers.Changed, "the executor %s covers different images, %.300s here and %.300s for %s; unless one serves both, "+
			"give this job another executor",
			d.Executor, d.Labels["image"], first.Labels["image"], first.ID)
	}
}

// imageName leaves out the registry and the version, so that a new release keeps its executor.
func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return cmp.Or(importers.Slug(name, 128), "kubernetes")
}

func noteOtherKeys(d *importers.Draft, ofCronJob jobfile.Value) {
	others := func(of jobfile.Value, known []string) []string {
		return slices.DeleteFunc(of.Keys(), func(key string) bool {
			usual, has := apiDefaults[key]
			return slices.Contains(known, key) || has && usual == of.Get(key).Text()
		})
	}
	ofJob := ofCronJob.Get("jobTemplate", "spec")
	if keys := append(others(ofCronJob, knownOfCronJob), others(ofJob, knownOfJob)...); len(keys) > 0 {
		d.Note(importers.Lost, "%.1000s: Hotaru has no such setting", strings.Join(keys, ", "))
	}
	ofPod := ofJob.Get("template", "spec")
	keys := others(ofPod, knownOfPod)
	if containers := ofPod.Get("containers").Items(); len(containers) > 0 {
		keys = append(keys, others(containers[0], knownOfContainer)...)
	}
	if len(ofJob.Get("template", "metadata", "annotations").Keys()) > 0 {
		keys = append(keys, "annotations")
	}
	if len(keys) > 0 {
		d.Note(importers.Lost, "the pod's %.1000s: set them on the agent's own pod", strings.Join(keys, ", "))
	}
}
