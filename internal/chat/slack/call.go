package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
)

// call makes a request without the Slack library, for a reply that holds what other people and apps have written: the
// library's types would refuse the whole reply for one odd field. It returns the library's error types, so that classify
// and codeOf work on them.
func (b *Bot) call(ctx context.Context, method string, args url.Values) (value, error) {
	const maxReply = 64 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.settings.APIURL+"/"+method, strings.NewReader(args.Encode()))
	if err != nil {
		return value{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+b.settings.Token)
	response, err := b.client.Do(request)
	if err != nil {
		return value{}, err
	}
	defer response.Body.Close()
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	switch {
	case response.StatusCode == http.StatusTooManyRequests && seconds > 0:
		return value{}, &slackapi.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	case response.StatusCode != http.StatusOK:
		return value{}, slackapi.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return value{}, err
	}
	reply, err := parseValue(body)
	switch {
	case reply.str("error") != "":
		return value{}, slackapi.SlackErrorResponse{Err: reply.str("error"), Needed: reply.str("needed")}
	case err != nil || !reply.is("ok"):
		return value{}, fmt.Errorf("the reply to %s cannot be read: %w", method, cmp.Or(err, errors.New("it is not Slack's")))
	}
	return reply, nil
}

// callPatiently is call, but waits out a rate limit and then repeats the request.
func (b *Bot) callPatiently(ctx context.Context, method string, args url.Values) (value, error) {
	for {
		reply, err := b.call(ctx, method, args)
		limit, limited := errors.AsType[*slackapi.RateLimitedError](err)
		if !limited {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return value{}, err
		case <-time.After(limit.RetryAfter):
		}
	}
}

// pageSize is the most that Slack advises asking for at once.
const pageSize = "200"

// pages returns the items of the list in a field, from every page of a method's reply.
func (b *Bot) pages(ctx context.Context, method string, args url.Values, field string) ([]value, error) {
	var all []value
	args.Set("limit", pageSize)
	for {
		reply, err := b.callPatiently(ctx, method, args)
		if err != nil {
			return nil, err
		}
		all = append(all, reply.list(field)...)
		next := reply.get("response_metadata").str("next_cursor")
		if next == "" {
			return all, nil
		}
		args.Set("cursor", next)
	}
}

// kindOf returns the kind of an error of the Slack library.
func (b *Bot) kindOf(err error) chat.ErrorKind { return chat.ErrorOf(b.classify(err)).Kind }
