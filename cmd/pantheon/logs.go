package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs [NAME]",
		Short: "Print the watchdog's log, or one persona's part of it",
		Args:  cobra.MaximumNArgs(1),
	}
	count := command.Flags().UintP("lines", "n", 100, "how many of the latest lines")
	follow := command.Flags().BoolP("follow", "f", false, "keep printing new lines")
	asJSON := jsonFlag(command)
	command.MarkFlagsMutuallyExclusive("follow", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		tail := logTail{path: a.home.Log(), zone: a.zone()}
		if len(args) > 0 {
			if err := a.checkKnownPersona(args[0]); err != nil {
				return err
			}
			tail.filter = " persona=" + args[0] + " "
		}
		lines, err := tail.next()
		shown := min(*count, uint(len(lines)))
		lines = lines[uint(len(lines))-shown:]
		if err == nil && *asJSON {
			return printJSON(lines)
		}
		for ; err == nil; lines, err = tail.next() {
			for _, line := range lines {
				fmt.Println(line)
			}
			if !*follow || pause(command.Context()) != nil {
				break
			}
		}
		return err
	}
	return command
}

// logTail reads the log's lines that contain filter. Each read continues where the last one stopped.
type logTail struct {
	path, filter string
	offset       int64
	zone         *time.Location
}

func (t *logTail) next() ([]string, error) {
	lines := []string{}
	file, err := os.Open(t.path)
	if errors.Is(err, fs.ErrNotExist) {
		return lines, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < t.offset {
		t.offset = 0 // it was rotated
	}
	data, err := io.ReadAll(io.NewSectionReader(file, t.offset, info.Size()-t.offset))
	for line := range strings.Lines(string(data)) {
		if line, complete := strings.CutSuffix(line, "\n"); complete {
			t.offset += int64(len(line)) + 1
			if strings.Contains(line+" ", t.filter) {
				lines = append(lines, lineInZone(line, t.zone))
			}
		}
	}
	return lines, err
}

// lineInZone rewrites the time that a line begins with, which the watchdog has written in the machine's zone.
func lineInZone(line string, zone *time.Location) string {
	const layout = "time=2006-01-02T15:04:05.000Z07:00"
	stamp, rest, _ := strings.Cut(line, " ")
	at, err := time.Parse(layout, stamp)
	if err != nil {
		return line
	}
	return at.In(zone).Format(layout) + " " + rest
}
