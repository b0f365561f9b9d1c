// Pantheon keeps one long-lived Claude Code session per persona in a tmux pane.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// packagingCommands is filled only in a build with the tag "man".
var packagingCommands []*cobra.Command

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	cobra.OnInitialize(finishCutOffChange)
	app := &app{}
	usageOK := false // set once the arguments and flags have been validated
	root := &cobra.Command{
		Use:           "pantheon",
		Short:         "Keep Claude Code, Codex and Gemini personas alive in tmux, and get every message in and its answer out",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) (err error) {
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			usageOK = true
			if command.Name() != "demo" && command.Name() != "version" {
				app.home, err = home.Find()
			}
			return err
		},
	}
	root.AddCommand(
		app.initCommand(),
		app.addCommand(),
		app.renameCommand(),
		app.removeCommand(),
		app.restoreCommand(),
		app.upCommand(),
		app.downCommand(),
		app.restartCommand(),
		app.interruptCommand(),
		app.statusCommand(),
		app.topCommand(),
		app.usageCommand(),
		app.attachCommand(),
		app.peekCommand(),
		app.tmuxCommand(),
		app.sendCommand(),
		app.cancelCommand(),
		app.messagesCommand(),
		app.personaHistoryCommand(),
		app.jobsCommand(),
		app.heartbeatCommand(),
		app.slackCommand(),
		app.telegramCommand(),
		app.pairCommand(),
		app.postCommand(),
		app.toolsCommand(),
		app.doctorCommand(),
		app.approvalsCommand(),
		app.approveCommand(),
		app.denyCommand(),
		app.backupCommand(),
		app.mcpCommand(),
		app.delegateCommand(),
		app.replyCommand(),
		app.threadCommand(),
		app.memoryCommand(),
		app.trailCommand(),
		app.logsCommand(),
		app.installCommand(),
		app.uninstallCommand(),
		app.watchdogCommand(),
		demoCommand(),
		versionCommand(),
		app.runnerCommand(),
		app.hookCommand(),
		app.tmuxServerCommand(),
	)
	root.AddCommand(suggestionCommands()...)
	root.AddCommand(packagingCommands...)
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd) {
		app.completeNames(root)
	}
	root.SetArgs(protectText(os.Args[1:]))
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !usageOK && command.Name() != "hook":
		fmt.Fprintf(os.Stderr, "pantheon: %v\nUsage: %s\nSee `%s --help`.\n", err, command.UseLine(), command.CommandPath())
		return exitUsage
	}
	fmt.Fprintf(os.Stderr, "pantheon: %v\n", err)
	return exitStatus(err)
}

func exitStatus(err error) int {
	if control.IsUsageError(err) || errors.As(err, new(*config.Error)) {
		return exitUsage
	}
	return exitFailed
}
