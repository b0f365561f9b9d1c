package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"pantheon/internal/config"
)

// MacProgram finds one of the programs that come with macOS, also if PATH leaves out their folder.
func MacProgram(name string) (string, error) {
	if program, err := exec.LookPath(name); err == nil {
		return program, nil
	}
	return exec.LookPath(filepath.Join("/usr/bin", name))
}

// OnMac reports whether this machine has the power management of macOS. It goes by pmset, which no other system has,
// because Linux has an unrelated caffeinate.
func OnMac() bool {
	_, err := MacProgram("pmset")
	return err == nil
}

// PrivacyFolder returns the folder under macOS's privacy protection that holds dir or its target, such as ~/Documents, or "".
func PrivacyFolder(dir string) string {
	user, _ := os.UserHomeDir() // without one, no path is in it
	target := config.RealPath(dir)
	for _, guarded := range []string{"Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"} {
		if isWithin(dir, filepath.Join(user, guarded)) || isWithin(target, filepath.Join(config.RealPath(user), guarded)) {
			return "~/" + guarded
		}
	}
	// The start-up disk is there too, as a link to /.
	if isWithin(target, "/Volumes") {
		return "/Volumes"
	}
	return ""
}

func isWithin(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
