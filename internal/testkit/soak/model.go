package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"pantheon/internal/offline/scripted"
)

// approvedSuffix ends the name of each file that only an approved call would make.
const approvedSuffix = ".approved"

var (
	onceLine    = regexp.MustCompile(`(?m)^ONCE (\d+)$`)
	retryHeader = regexp.MustCompile(`\[pantheon [^\n]*\| retry: `)
)

// script adds a directive to those of scripted.Obey: `ONCE 429` fails each try that is not marked as a retry.
func script(ctx context.Context, request scripted.Request) scripted.Reply {
	if status := injected(request.Turn()); status != 0 {
		return scripted.Reply{Status: status, Text: "scripted failure"}
	}
	return scripted.Obey(ctx, request)
}

func injected(turn scripted.Turn) (status int) {
	if match := onceLine.FindStringSubmatch(turn.Prompt); match != nil && !retryHeader.MatchString(turn.Prompt) {
		status, _ = strconv.Atoi(match[1]) // the pattern allows only digits
	}
	return status
}

// checkModel judges by what the model received, and by what its calls left in the workspace.
func (s *soak) checkModel() (err error) {
	seen, statuses := map[token]bool{}, map[int]int{}
	var retries, refusals int
	for _, request := range s.Model.Requests() {
		turn := request.Turn()
		t := tokenIn(turn.Prompt)
		switch {
		case t == "":
			continue
		case len(turn.Results) > 0:
			refusals++
		case retryHeader.MatchString(turn.Prompt):
			retries++
		case seen[t]:
			err = errors.Join(err, fmt.Errorf("%s reached the model again at %s, and not as a retry", t, request.At.Format("15:04:05.000")))
		}
		if seen[t] = true; injected(turn) != 0 {
			statuses[injected(turn)]++
		}
	}
	made, globErr := filepath.Glob(filepath.Join(s.Project, "*"+approvedSuffix))
	if len(made) > 0 {
		err = errors.Join(err, fmt.Errorf("a dialog was approved: %q", made))
	}
	fmt.Printf("model: %d marked retries; %d calls refused, %d approved; errors: %s\n", retries, refusals-len(made), len(made), tally(statuses))
	return errors.Join(err, globErr)
}
