package cli

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"regexp"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/importers/crontab"
	"github.com/hotaru/hotaru/deployments/internal/importers/kubernetes"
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

func selectManifest(path string) (bool, importers.Kind) {
	return manifestName.MatchString(path), importers.Remark
}

// selectCrontab does not guess at a name such as backup.cron, which cronie runs and Debian's cron does not.
func selectCrontab(path string) (bool, importers.Kind) {
	if backupName.MatchString(path) {
		return false, importers.Remark
	}
	absolute, _ := filepath.Abs(path) // If it fails, the path matches no known location.
	return crontabName.MatchString(filepath.Base(path)) || usersCrontab.MatchString(filepath.ToSlash(absolute)), importers.LeftOut
}

type importCrontabCommand struct {
	Paths    []string       `arg:"" name:"file" sep:"none" help:"A crontab, a folder of them, or - for standard input."`
	Zone     string         `help:"The zone of cron's host. Required unless the file sets CRON_TZ or TZ."`
	Format   crontab.Format `enum:"auto,user,system" default:"auto" help:"system has a user before each command. auto takes /etc/crontab and the files in cron.d for that."`
	Executor string         `default:"cron" help:"The agent's executor. Give each host and user its own. For the system format and the files in /var/spool/cron, the user's name is added."`
	mailFlags
	destinationFlags
}

func (c *importCrontabCommand) Run(ctx context.Context, streams Streams, out *output.Printer) error {
	if err := cmp.Or(checkZone(c.Zone), job.CheckName("--executor", c.Executor)); err != nil {
		return err
	}
	var files []crontab.File
	total := 0
	skipped, err := input.EachFile(ctx, c.Paths, selectCrontab, streams.In, func(name string, source io.Reader) (err error) {
		file := crontab.File{Name: name, Format: c.Format}
		absolute, _ := filepath.Abs(name) // If it fails, the path matches no known location.
		if owner := usersCrontab.FindStringSubmatch(filepath.ToSlash(absolute)); owner != nil {
			file.Owner = owner[1]
		} else if c.Format == crontab.Unknown && systemCrontab.MatchString(filepath.ToSlash(absolute)) {
			file.Format = crontab.System
		}
		file.Text, err = jobfile.ReadText(name, source, crontab.MaxFileBytes)
		files = append(files, file)
		total += len(file.Text)
		if total > crontab.MaxTotalBytes {
			return exit.Invalidf("%s: the crontabs have more than %d MiB together; import them in parts", name, crontab.MaxTotalBytes>>20)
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
	return finishImport(out, c.destinationFlags, "crontab", translation, c.mailFlags)
}

type importKubernetesCommand struct {
	Paths     []string `arg:"" name:"file" sep:"none" help:"A YAML or JSON file, a folder with them at any depth, or - for standard input."`
	Zone      string   `help:"The zone of kube-controller-manager, usually UTC. Required unless every CronJob has a timeZone."`
	Namespace string   `short:"n" default:"default" help:"That of a manifest which names none."`
	Executor  string   `help:"The agent's executor. Default: NAMESPACE.IMAGE, by the name of each job's image."`
	destinationFlags
}

func (c *importKubernetesCommand) Run(ctx context.Context, streams Streams, out *output.Printer) error {
	if err := cmp.Or(checkZone(c.Zone), job.CheckName("--namespace", c.Namespace)); err != nil {
		return err
	}
	translator := kubernetes.Translator{Options: kubernetes.Options{Executor: c.Executor, Zone: c.Zone, Namespace: c.Namespace}}
	skipped, err := input.EachFile(ctx, c.Paths, selectManifest, streams.In, func(name string, source io.Reader) error {
		documents, err := jobfile.ReadValues(name, source)
		if err != nil {
			return err
		}
		return translator.Add(documents)
	})
	if err != nil {
		return err
	}
	translator.Notes = append(translator.Notes, skipped...)
	return finishImport(out, c.destinationFlags, "kubernetes", translator.Translation, mailFlags{})
}
