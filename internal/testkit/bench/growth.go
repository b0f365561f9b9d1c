package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/testkit/fakechat"
)

const (
	// growthFactor is how much larger the second size is, and growthTarget how much more CPU that may cost.
	growthFactor = 10
	growthTarget = 12
	// settleWait lets the watchdog finish what follows the visible work, such as reactions and counting tokens.
	settleWait = 3 * time.Second
)

// load is work that can be done at any size.
type load struct {
	name      string
	usualSize int
	cpu       cpuAtSize
}

// cpuAtSize does a load's work in a new home, and returns the CPU time that this has cost Pantheon.
type cpuAtSize func(b *bench, size int) (time.Duration, error)

var loads = []load{
	{"Slack, kilobytes in an answer", 200, inChat((*bench).slackHome, (*chatHome).longAnswer)},
	{"Telegram, kilobytes in an answer", 200, inChat((*bench).telegramHome, (*chatHome).longAnswer)},
	{"Slack, messages queued behind a turn", 100, inChat((*bench).slackHome, (*chatHome).queueBehindTurn)},
	{"Slack, channels to catch up on", 5, inChat((*bench).slackHome, (*chatHome).catchUp)},
	{"megabytes of transcript, with the mod", 10, (*bench).longConversationWithMod},
	{"megabytes of transcript, by keys", 10, (*bench).longConversationByKeys},
	{"stored messages", 10_000, (*bench).manyMessages},
	{"episodes", 10_000, (*bench).manyEpisodes},
}

// inChat joins the start of a home with a bot to the work that is measured there.
func inChat(start func(*bench) (*chatHome, error), work func(h *chatHome, size int) (time.Duration, error)) cpuAtSize {
	return func(b *bench, size int) (time.Duration, error) {
		h, err := start(b)
		if err != nil {
			return 0, err
		}
		return work(h, size)
	}
}

// growth compares Pantheon's CPU time for each load at two sizes, each in a new home.
func (b *bench) growth() ([]ratio, error) {
	var ratios []ratio
	for _, l := range loads {
		usual, err := b.cpuOf(l, l.usualSize)
		if err != nil {
			return nil, err
		}
		large, err := b.cpuOf(l, growthFactor*l.usualSize)
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, ratio{name: l.name, measured: float64(large) / float64(usual), target: growthTarget})
	}
	return ratios, nil
}

// cpuOf measures a load at one size. It closes the home, which would otherwise slow the next measurement.
func (b *bench) cpuOf(l load, size int) (time.Duration, error) {
	cpu, err := l.cpu(b, size)
	if err != nil {
		return 0, fmt.Errorf("%s, %d: %w", l.name, size, err)
	}
	fmt.Printf("%s, %d: %s of CPU\n", l.name, size, cpu)
	return cpu, b.close()
}

// growthScript answers "LONG n" with n kilobytes of Markdown, which is more than a chat message could ask for with SAY.
func growthScript(ctx context.Context, request scripted.Request) scripted.Reply {
	const paragraph = "## 제목\n\nSome **bold** words, `code` and a [link](https://example.com).\n\n- one\n- two\n\n"
	var kilobytes int
	_, argument, _ := strings.Cut(request.Turn().Prompt, "LONG ")
	if _, err := fmt.Sscan(argument, &kilobytes); err != nil {
		return scripted.Obey(ctx, request)
	}
	return scripted.Reply{Text: strings.Repeat(paragraph, kilobytes*1000/len(paragraph))}
}

// longAnswer has the model write an answer that is too long for the chat, so that the bot posts it as a file.
func (h *chatHome) longAnswer(kilobytes int) (time.Duration, error) {
	hasFile := func(post fakechat.Post) bool { return post.File != nil }
	return h.cpuDuring(func() error {
		h.sayDirectly(fmt.Sprint("LONG ", kilobytes))
		return h.await("the answer's file", func() bool { return slices.ContainsFunc(h.chat.Posts(), hasFile) })
	})
}

// queueBehindTurn sends messages while a turn runs that does not end. A reaction shows that a message is queued.
func (h *chatHome) queueBehindTurn(messages int) (time.Duration, error) {
	if err := h.send("SLEEP 1h"); err != nil {
		return 0, err
	}
	if _, err := h.awaitRequest("SLEEP 1h"); err != nil {
		return 0, err
	}
	return h.cpuDuring(func() error {
		var last string
		for i := range messages {
			last = h.sayDirectly(fmt.Sprint("message ", i))
		}
		direct := h.chat.Direct(h.owner, h.bot)
		return h.await("the last message's reaction", func() bool { return len(h.chat.Signs(direct, last)) > 0 })
	})
}

// catchUp has one message wait in each channel while no watchdog runs. The cost includes the new watchdog's start.
func (h *chatHome) catchUp(channels int) (time.Duration, error) {
	var ids []string
	for i := range channels {
		ids = append(ids, h.chat.AddChannel(fmt.Sprint("channel-", i), h.bot))
	}
	if err := h.run("down"); err != nil {
		return 0, err
	}
	for _, id := range ids {
		h.chat.Say(fakechat.Saying{User: h.owner, Channel: id, Mentions: []fakechat.Bot{h.bot}, Text: "SAY caught up"})
	}
	if err := h.run("up"); err != nil {
		return 0, err
	}
	err := h.await("an answer in each channel", func() bool {
		isOther := func(post fakechat.Post) bool { return post.Text != "caught up" }
		return len(slices.DeleteFunc(h.chat.Posts(), isOther)) == channels
	})
	if err != nil {
		return 0, err
	}
	time.Sleep(settleWait)
	return h.watchdogCPU()
}

// cpuDuring returns the CPU time that the watchdog uses for work.
func (h *home) cpuDuring(work func() error) (time.Duration, error) {
	time.Sleep(settleWait)
	before, err := h.watchdogCPU()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	time.Sleep(settleWait)
	after, err := h.watchdogCPU()
	return after - before, err
}

// watchdogCPU returns the CPU time that the watchdog has used since its start.
func (h *home) watchdogCPU() (time.Duration, error) {
	status, err := h.wholeStatus()
	if err != nil {
		return 0, err
	}
	total, err := costOf(status.Watchdog.PID)
	return total.cpu, err
}
