package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

type importCommand struct {
	XXLJob     importXXLJobCommand     `cmd:"" name:"xxl-job" help:"Read XXL-JOB's MySQL database."`
	Firefly    importFireflyCommand    `cmd:"" help:"Read a Firefly server's API."`
	Crontab    importCrontabCommand    `cmd:"" help:"Read crontabs, for the agent to run."`
	Kubernetes importKubernetesCommand `cmd:"" help:"Read CronJob manifests, for the agent to run."`
}

// mailFlags is embedded by the sources that have e-mail addresses.
type mailFlags struct {
	MailScript string `placeholder:"FILE" help:"Write a shell script that creates a mail channel for each address."`
}

func checkZone(zone string) error {
	if _, err := tzdb.BuiltIn().Load(zone); zone != "" && err != nil {
		return exit.Invalidf("--zone: %w", err)
	}
	return nil
}

// finishImport prints the file, and then what the reviewer must know.
func finishImport(
	out *output.Printer, to destinationFlags, source string, translation importers.Translation, mail mailFlags, executors ...string,
) error {
	result := translation.Finish(source, time.Now(), executors...)
	if mail.MailScript != "" {
		if err := replaceFile(mail.MailScript, result.MailScript()); err != nil {
			return fmt.Errorf("--mail-script: %w", err)
		}
	}
	if err := to.write(out, result.File(), result.YAML); err != nil {
		return err
	}
	for _, note := range result.Merged() {
		out.Note("%s", note)
	}
	if len(result.Jobs) == 0 {
		// The command before this one in a pipe may have failed.
		return &exit.Error{Code: exit.Findings, Err: errors.New("no jobs were imported")}
	}
	out.Note("Wrote %s, to be created paused: %s. Review the file with `hotaru plan`, apply it, stop the jobs at the source, "+
		"and run `%s`. That resumes only the ready ones; resume an incomplete one once you have made up for what it lost.",
		format.Count(len(result.Jobs), "job"), result.States(), result.ResumeCommand())
	if leftOut, lost := result.Count(importers.LeftOut), result.Count(importers.Lost); leftOut+lost > 0 {
		return &exit.Error{
			Code: exit.Findings,
			Err: fmt.Errorf("not everything carried over: %s left out, %s lost",
				format.Count(leftOut, "job"), format.Count(lost, "setting")),
		}
	}
	return nil
}
