package main

import (
	"fmt"
	"time"
)

// The loads in this file are what a home gathers in a year. Each measures a start on such a home, and a few messages.

// messagesAfterStart is how many messages are answered after the start.
const messagesAfterStart = 5

func (b *bench) longConversationWithMod(megabytes int) (time.Duration, error) {
	h, err := b.runningHome(1)
	if err != nil {
		return 0, err
	}
	cpu, err := h.longConversation(megabytes)
	if err != nil {
		return 0, err
	}
	return cpu, h.checkUsesMod()
}

// longConversationByKeys is a load of its own, because without the mod the stop hook reads each answer from the transcript.
func (b *bench) longConversationByKeys(megabytes int) (time.Duration, error) {
	h, err := b.runningKeysHome(1)
	if err != nil {
		return 0, err
	}
	return h.longConversation(megabytes)
}

// longConversation resumes a transcript of that size. The watchdog has not counted the transcript's tokens before, which is
// the worst case: it must read all of the file once.
func (h *home) longConversation(megabytes int) (time.Duration, error) {
	path, err := h.recordConversation()
	if err != nil {
		return 0, err
	}
	if err := h.run("down"); err != nil {
		return 0, err
	}
	if err := lengthenTranscript(path, megabytes*1e6); err != nil {
		return 0, err
	}
	cpu, err := h.startAndAnswer(1)
	if err != nil {
		return 0, err
	}
	return cpu, h.checkResumed(path)
}

func (b *bench) manyMessages(messages int) (time.Duration, error) {
	h, err := b.newHome()
	if err != nil {
		return 0, err
	}
	if err := h.storeHistory(messages); err != nil {
		return 0, err
	}
	return h.startAndAnswer(3) // the history is that of three personas
}

func (b *bench) manyEpisodes(episodes int) (time.Duration, error) {
	h, err := b.newHome()
	if err != nil {
		return 0, err
	}
	if err := h.storeEpisodes("p1", episodes, newProse()); err != nil {
		return 0, err
	}
	return h.startAndAnswer(1)
}

// startAndAnswer starts the personas, has p1 answer a few messages, and returns the CPU time of the watchdog and p1's hooks.
// It prints the share of the messages, which shows whether the size is paid for once or at each turn.
func (h *home) startAndAnswer(personas int) (time.Duration, error) {
	if err := h.up(personas, ""); err != nil {
		return 0, err
	}
	afterStart, err := h.settledCPU()
	if err != nil {
		return 0, err
	}
	words := newProse() // the episodes have the same words, so that each message recalls some
	for range messagesAfterStart {
		if err := h.ask(words.sentence(12)); err != nil {
			return 0, err
		}
		if err := h.run("status"); err != nil {
			return 0, err
		}
	}
	total, err := h.settledCPU()
	if err != nil {
		return 0, err
	}
	fmt.Printf("  %s for the start, and %s for %d messages with a status after each\n", afterStart, total-afterStart, messagesAfterStart)
	return total, nil
}

// settledCPU returns the CPU time that the watchdog and p1's hooks have used, once the watchdog has finished its work in the
// background, such as pruning. The hooks' time is that of all the agent's ended children, so it is a little too high.
func (h *home) settledCPU() (time.Duration, error) {
	status, err := h.wholeStatus() // this also makes the watchdog count the transcript's tokens
	if err != nil {
		return 0, err
	}
	watchdog, err := h.costAtRest(status.Watchdog.PID)
	if err != nil {
		return 0, err
	}
	agent, err := costOf(status.Personas[0].PID)
	return watchdog.cpu + agent.childrenCPU, err
}

// costAtRest waits until a process uses less than a twentieth of a core, and returns its cost so far.
func (h *home) costAtRest(pid int) (cost, error) {
	for began := time.Now(); time.Since(began) < workLimit && h.ctx.Err() == nil; {
		recent, err := costsOver(settleWait, []int{pid})
		if err != nil {
			return cost{}, err
		}
		if recent[0].cpu < settleWait/20 {
			return costOf(pid)
		}
	}
	return cost{}, fmt.Errorf("gave up waiting for process %d to rest", pid)
}
