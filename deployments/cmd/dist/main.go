// Command dist is `make dist`: it builds an archive for each platform, and a file of their checksums.
// Run it in the repository's root.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/shared/release"
)

var (
	platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	programs  = []string{
		"./deployments/cmd/hotaru", "./scheduler-svc/cmd/scheduler-svc", "./gateway-svc/cmd/gateway-svc", "./admin-svc/cmd/admin-svc",
	}
	manual = []string{"README.md", "CHANGELOG.md", "docs"}
)

func main() {
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = platforms
	}
	if err := run(*out, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out string, chosen []string) error {
	for _, platform := range chosen {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("%q is none of the platforms %s", platform, strings.Join(platforms, ", "))
		}
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	// The checksums are written last, so a run that fails leaves none that could pass for its own.
	sumsFile := filepath.Join(out, "SHA256SUMS")
	if err := os.RemoveAll(sumsFile); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range chosen {
		name, sum, err := ship(out, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Println(filepath.Join(out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sum, name)
	}
	return os.WriteFile(sumsFile, sums, 0o644)
}

// ship writes one platform's archive.
func ship(out, platform string) (name string, sum []byte, err error) {
	system, arch, _ := strings.Cut(platform, "/")
	built, err := os.MkdirTemp("", "hotaru-dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(built)
	if err := compile(built, system, arch); err != nil {
		return "", nil, fmt.Errorf("go build: %w", err)
	}
	top := fmt.Sprintf("hotaru_%s_%s_%s", release.Version, system, arch)
	entries, err := contents(top, built)
	if err != nil {
		return "", nil, err
	}
	name, write := top+".tar.gz", writeTarGz
	if system == "windows" {
		name, write = top+".zip", writeZip
	}
	file, err := os.Create(filepath.Join(out, name))
	if err != nil {
		return "", nil, err
	}
	hash := sha256.New()
	err = errors.Join(write(io.MultiWriter(file, hash), entries), file.Close())
	return name, hash.Sum(nil), err
}

func compile(into, system, arch string) error {
	// -buildvcs overrides the user's GOFLAGS, since `hotaru version` needs the commit.
	args := []string{"build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", into}
	cmd := exec.Command("go", append(args, programs...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
