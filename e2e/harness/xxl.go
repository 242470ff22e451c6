package harness

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	// XXLNewest is the newest version of xxl-job-core that is tested.
	XXLNewest = "3.3.2"
	// XXLOldest has another interface for handlers, and so its own program, with only echo and fail.
	XXLOldest = "2.2.0"
	// XXLGo stands for the Go executor, in place of a version.
	XXLGo = "go"

	xxlFolder = "e2e/peers/xxl"
)

// StartXXL starts a real XXL-JOB executor with the installation's key, and returns once
// it is listed. Each centre is a URL, such as "http://" and HOTARU_XXL_ADDR.
//
// Its handler echo logs its parameter and succeeds, and fail fails. hold adds a byte to
// the file starts in the folder that its parameter names, and waits for a file release there.
func (h *Hotaru) StartXXL(version, executor string, centres ...string) *Process {
	h.t.Helper()
	_, port, _ := net.SplitHostPort(testserver.FreeAddr(h.t)) // It has both parts.
	args := []string{executor, strings.Join(centres, ","), h.Key, port, h.t.TempDir()}
	var program []string
	if version == XXLGo {
		program = []string{PlainProgram(h.t, xxlFolder+"/goexecutor")}
	} else {
		sources := "main"
		if version == XXLOldest {
			sources = "v2.2"
		}
		folder := Maven(h.t, oldestJava, xxlFolder, "-Dxxl.version="+version, "-Dxxl.sources="+sources, "compiler:compile", "dependency:build-classpath")
		target := filepath.Join(folder, "target", version)
		libraries := Must(os.ReadFile(filepath.Join(target, "classpath")))(h.t)
		program = Java(h.t, oldestJava, "-Dfile.encoding=UTF-8", "-cp", filepath.Join(target, "classes")+string(os.PathListSeparator)+string(libraries), "peer.Main")
	}
	process := Start(h.t, "xxl-"+version, nil, append(program, args...)...)
	h.AwaitXXL(executor, "127.0.0.1:"+port, true)
	return process
}

// AwaitXXL waits until an instance of an executor is listed, or is not.
func (h *Hotaru) AwaitXXL(executor, instance string, listed bool) {
	h.t.Helper()
	AwaitThat(h.t, "the listing of "+executor+" at "+instance+" changes", func() bool {
		executors, err := All(h.t.Context(), h.API.Executors())
		return err == nil && listed == slices.ContainsFunc(executors, func(e api.Executor) bool {
			return e.Name == executor && slices.ContainsFunc(e.Instances, func(i api.Instance) bool { return i.ID == instance })
		})
	})
}
