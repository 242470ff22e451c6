package cli

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"regexp"

	"github.com/hotaru/hotaru/deployments/internal/importing"
	"github.com/hotaru/hotaru/deployments/internal/importing/crontab"
	"github.com/hotaru/hotaru/deployments/internal/importing/kubernetes"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/job"
)

var (
	// Cron itself passes over the backups that editors and package managers leave in its folders.
	backupName    = regexp.MustCompile(`(~|\.dpkg-\w+|\.rpm\w+)$`)
	crontabName   = regexp.MustCompile(`^[\w-]+$`)
	manifestName  = regexp.MustCompile(`(?i)\.(ya?ml|json)$`)
	usersCrontab  = regexp.MustCompile(`/var/(?:spool/)?cron/(?:crontabs/|tabs/)?([A-Za-z_][\w.-]*)$`)
	systemCrontab = regexp.MustCompile(`/etc/crontab$|/cron\.d/[^/]+$`)
)

func selectManifest(path string) (bool, importing.Kind) {
	return manifestName.MatchString(path), importing.Remark
}

// selectCrontab does not guess at a name such as backup.cron, which cronie runs and Debian's cron does not.
func selectCrontab(path string) (bool, importing.Kind) {
	if backupName.MatchString(path) {
		return false, importing.Remark
	}
	whole, _ := filepath.Abs(path) // Without it, the place tells nothing.
	return crontabName.MatchString(filepath.Base(path)) || usersCrontab.MatchString(filepath.ToSlash(whole)), importing.LeftOut
}

type importCrontabCommand struct {
	Paths    []string       `arg:"" name:"file" sep:"none" help:"A crontab, a folder of them, or - for standard input."`
	Zone     string         `help:"The zone of cron's host. Required unless the file sets CRON_TZ or TZ."`
	Format   crontab.Format `enum:"auto,user,system" default:"auto" help:"system has a user before each command. auto takes /etc/crontab and the files in cron.d for that."`
	Executor string         `default:"cron" help:"The agent's executor. Give each host and user its own. For the system format and the files in /var/spool/cron, the user's name is added."`
	mailFlags
	destination
}

func (c *importCrontabCommand) Run(ctx context.Context, streams Streams, out *output) error {
	if err := cmp.Or(checkZone(c.Zone), job.CheckName("--executor", c.Executor)); err != nil {
		return err
	}
	var files []crontab.File
	total := 0
	skipped, err := eachFile(ctx, c.Paths, selectCrontab, streams, func(name string, input io.Reader) (err error) {
		file := crontab.File{Name: name, Format: c.Format}
		whole, _ := filepath.Abs(name) // Without it, the place tells nothing.
		if owner := usersCrontab.FindStringSubmatch(filepath.ToSlash(whole)); owner != nil {
			file.Owner = owner[1]
		} else if c.Format == crontab.Unknown && systemCrontab.MatchString(filepath.ToSlash(whole)) {
			file.Format = crontab.System
		}
		file.Text, err = jobfile.ReadText(name, input, crontab.MaxFileBytes)
		files, total = append(files, file), total+len(file.Text)
		if total > crontab.MaxTotalBytes {
			return invalid("%s: the crontabs have more than %d MiB together; import them in parts", name, crontab.MaxTotalBytes>>20)
		}
		return err
	})
	if err != nil {
		return err
	}
	translation, err := crontab.Translate(files, crontab.Options{Executor: c.Executor, Zone: c.Zone})
	if err != nil {
		return err
	}
	translation.Notes = append(translation.Notes, skipped...)
	return finishImport(out, c.destination, "crontab", translation, c.mailFlags)
}

type importKubernetesCommand struct {
	Paths     []string `arg:"" name:"file" sep:"none" help:"A YAML or JSON file, a folder with them at any depth, or - for standard input."`
	Zone      string   `help:"The zone of kube-controller-manager, usually UTC. Required unless every CronJob has a timeZone."`
	Namespace string   `short:"n" default:"default" help:"That of a manifest which names none."`
	Executor  string   `help:"The agent's executor. Default: NAMESPACE.IMAGE, by the name of each job's image."`
	destination
}

func (c *importKubernetesCommand) Run(ctx context.Context, streams Streams, out *output) error {
	if err := cmp.Or(checkZone(c.Zone), job.CheckName("--namespace", c.Namespace)); err != nil {
		return err
	}
	translator := kubernetes.Translator{Options: kubernetes.Options{Executor: c.Executor, Zone: c.Zone, Namespace: c.Namespace}}
	skipped, err := eachFile(ctx, c.Paths, selectManifest, streams, func(name string, input io.Reader) error {
		documents, err := jobfile.ReadValues(name, input)
		if err != nil {
			return err
		}
		return translator.Add(documents)
	})
	if err != nil {
		return err
	}
	translator.Notes = append(translator.Notes, skipped...)
	return finishImport(out, c.destination, "kubernetes", translator.Translation, mailFlags{})
}
