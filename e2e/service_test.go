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
	"testing"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

// job is a process of a stand-in service manager.
func job(name string) home.File[proc.ID] {
	return home.File[proc.ID](filepath.Join(os.Getenv("HOME"), name+".job"))
}

func jobRuns(name string) bool {
	id, _ := job(name).Read()
	return id.Alive()
}

// startJob gives the job the environment from its file, and nothing else.
func startJob(name string, argv, env []string) error {
	if jobRuns(name) {
		return nil
	}
	command := exec.Command(argv[0], argv[1:]...) //nolint:noctx // it outlives the stand-in
	command.Env, command.Dir, command.SysProcAttr = env, "/", &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return err
	}
	return job(name).Write(proc.Identify(command.Process.Pid))
}

func stopJob(name string) error {
	id, err := job(name).Read()
	id.Stop(patience)
	return err
}

func recordCall(args []string) error {
	path := filepath.Join(os.Getenv("HOME"), "calls")
	earlier, _ := os.ReadFile(path)
	return os.WriteFile(path, fmt.Appendln(earlier, strings.Join(args, " ")), 0o600)
}

func launchctl(args []string) error {
	if args[0] == "print" {
		if !jobRuns("launchd") {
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
		if err != nil || jobRuns("launchd") {
			return errors.Join(errors.New("bootstrap failed: 5"), err)
		}
		return startJob("launchd", agent.ProgramArguments, launch.EnvList(agent.EnvironmentVariables))
	case "bootout":
		return stopJob("launchd")
	}
	return err
}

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

// withManager gives the world a stand-in manager, and pantheon behind a link as a package manager leaves it.
func withManager(t *testing.T, manager string) (w *world, link string) {
	t.Helper()
	w = newWorldIn(t, "내 집 & 100% ")
	link = filepath.Join(filepath.Dir(w.standIn(manager)), "pantheon")
	require.NoError(t, os.Symlink(w.Pantheon, link))
	w.putOnPath()
	w.Env = append(w.Env, "ANTHROPIC_API_KEY=stray-value")
	w.configure(w.persona("pm"))
	return w, link
}

func (w *world) calls() string {
	path := filepath.Join(w.User, "calls")
	defer w.write(path, "")
	return w.read(path)
}

func TestLaunchAgent(t *testing.T) {
	w, link := withManager(t, "launchctl")
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"))
	path := filepath.Join(w.User, "Library", "LaunchAgents", "local.pantheon.plist")
	printed := w.ok("install", "--for", "launchd", "--print")
	assert.NoFileExists(t, path)
	w.ok("up")
	pid, byHand := w.status("pm").PID, w.watchdogPID()

	w.ok("install", "--for", "launchd")
	domain := fmt.Sprintf("gui/%d", os.Getuid())
	bootstrap, bootout := "bootstrap "+domain+" "+path+"\n", "bootout "+domain+"/local.pantheon\n"
	assert.Equal(t, "enable "+domain+"/local.pantheon\n"+bootstrap, w.calls())
	assert.Equal(t, printed+"\n", w.read(path))
	agent, err := readPlist(path)
	require.NoError(t, err)
	assert.Equal(t, []string{link, "watchdog"}, agent.ProgramArguments)
	assert.True(t, agent.RunAtLoad && agent.KeepAlive && agent.AbandonProcessGroup)
	assert.Equal(t, w.Env[0], "PATH="+agent.EnvironmentVariables["PATH"])
	assert.Contains(t, agent.EnvironmentVariables["LANG"], "UTF-8")
	assert.NotContains(t, printed, "stray-value")
	assert.NotEqual(t, byHand, w.watchdogPID())
	assert.Equal(t, "adopted", w.ask("pm", "SAY adopted"))
	assert.Equal(t, pid, w.status("pm").PID)

	slack.dm("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	w.ok("down")
	assert.Len(t, slack.posts("No answer (interrupted)"), 1)
	assert.Equal(t, bootout, w.calls())
	assert.Empty(t, w.commandLines())
	w.ok("up")
	assert.Equal(t, bootstrap, w.calls())
	assert.Equal(t, "안녕", w.ask("pm", "SAY 안녕"))

	assert.Contains(t, w.run("doctor").stdout, "ok    service: launchd starts "+link+" at login")
	w.exec(filepath.Join(filepath.Dir(link), "launchctl"), "disable", domain+"/local.pantheon")
	assert.Equal(t, "disable "+domain+"/local.pantheon\n", w.calls())
	assert.Contains(t, w.run("doctor").stdout, "FAIL  service: it is disabled in launchd")

	w.ok("uninstall")
	assert.Equal(t, bootout, w.calls())
	assert.NoFileExists(t, path)
}
