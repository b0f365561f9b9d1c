package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/unit"
	"howett.net/plist"

	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/proc"
)

type launchAgent struct {
	Label                                     string
	ProgramArguments                          []string
	EnvironmentVariables                      map[string]string
	RunAtLoad, KeepAlive, AbandonProcessGroup bool
}

func readPlist(path string) (launchAgent, error) {
	var agent launchAgent
	data, err := os.ReadFile(path)
	if err == nil {
		_, err = plist.Unmarshal(data, &agent)
	}
	return agent, err
}

// jobRecord is the file in which a stand-in service manager records the process of one of its jobs.
func jobRecord(name string) home.File[proc.ID] {
	return home.File[proc.ID](filepath.Join(os.Getenv("HOME"), name+".job"))
}

func isJobRunning(name string) bool {
	id, _ := jobRecord(name).Read()
	return id.Alive()
}

// startJob starts a job unless it is running. As under a real service manager, it inherits no variable and gets only env.
func startJob(name string, argv, env []string) error {
	if isJobRunning(name) {
		return nil
	}
	command := exec.Command(argv[0], argv[1:]...) //nolint:noctx // it outlives the stand-in
	command.Env = env
	command.Dir = "/"
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return err
	}
	return jobRecord(name).Write(proc.Identify(command.Process.Pid))
}

func stopJob(name string) error {
	id, err := jobRecord(name).Read()
	id.Stop(patience)
	return err
}

// launchctl stands in for the program of that name.
func launchctl(args []string) error {
	if args[0] == "print" {
		if !isJobRunning("launchd") {
			return errors.New("could not find service")
		}
		return nil
	}
	disabled := filepath.Join(os.Getenv("HOME"), "disabled")
	if args[0] == "print-disabled" {
		state := "enabled"
		if exists(disabled) {
			state = "disabled"
		}
		fmt.Printf("disabled services = {\n\t\"com.apple.ftpd\" => disabled\n\t\"local.pantheon\" => %s\n}\n", state)
		return nil
	}
	err := recordCall(args)
	switch args[0] {
	case "disable":
		return os.WriteFile(disabled, nil, 0o600)
	case "enable":
		return errors.Join(err, os.RemoveAll(disabled))
	case "bootstrap":
		agent, err := readPlist(args[2])
		if err != nil || isJobRunning("launchd") {
			return errors.Join(errors.New("bootstrap failed: 5"), err)
		}
		return startJob("launchd", agent.ProgramArguments, launch.EnvList(agent.EnvironmentVariables))
	case "bootout":
		return stopJob("launchd")
	}
	return err
}

// systemctl stands in for the program of that name. args[0] is "--user".
func systemctl(args []string) error {
	if args[1] == "is-enabled" {
		fmt.Println("enabled")
		return nil
	}
	err := recordCall(args)
	switch name := args[len(args)-1]; args[1] {
	case "start":
		return startUnit(name)
	case "stop":
		return stopJob(name)
	}
	return err
}

func startUnit(name string) error {
	file, err := os.Open(filepath.Join(os.Getenv("HOME"), ".config", "systemd", "user", name))
	if err != nil {
		return err
	}
	defer file.Close()
	options, err := unit.DeserializeOptions(file)
	var argv, env []string
	for _, option := range options {
		quoted, _ := strconv.QuotedPrefix(option.Value)
		first, _ := strconv.Unquote(strings.ReplaceAll(quoted, "%%", "%"))
		switch option.Name {
		case "Wants":
			err = errors.Join(err, startUnit(option.Value))
		case "ExecStart":
			argv = append([]string{first}, strings.Fields(option.Value[len(quoted):])...)
		case "Environment":
			env = append(env, first)
		}
	}
	return errors.Join(err, startJob(name, argv, env))
}
