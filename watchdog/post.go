package watchdog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// postPatience is how long a caller waits to hear that its post is out.
const postPatience = 20 * time.Second

func (d *daemon) Post(ctx context.Context, caller string, post control.Post) (control.Posted, error) {
	saying, err := d.checkPost(ctx, caller, post)
	if err != nil {
		return control.Posted{}, control.WrongCall(err)
	}
	saying, err = d.switchboard.Post(ctx, saying, postPatience)
	return control.Posted{ID: saying.ID, Place: saying.Place.String(), State: string(saying.State), Reason: saying.Reason}, err
}

func (d *daemon) checkPost(ctx context.Context, caller string, post control.Post) (store.Saying, error) {
	saying := store.Saying{Kind: store.Requested, Persona: cmp.Or(post.As, caller), Post: chat.Post{
		ID: launch.Digest([]byte(cmp.Or(post.Key, rand.Text()))), Text: post.Text, File: post.File,
	}}
	if saying.Persona == "" {
		return saying, errors.New("say whose bot is to speak, with --as NAME")
	}
	if caller != "" && caller != saying.Persona {
		return saying, fmt.Errorf("a persona posts only as itself, %s: ask %s with `pantheon send`", caller, saying.Persona)
	}
	_ = d.reload(true) // a bad edit is a warning already
	p, err := d.roster.config.Load().Persona(saying.Persona)
	if err != nil {
		return saying, err
	}
	if caller != "" {
		w, err := d.workOf(ctx, caller)
		if err != nil {
			return saying, err
		}
		saying.Message, post.Place = w.served.ID, cmp.Or(post.Place, w.place().String())
	}
	if saying.Place, err = d.placeOf(ctx, p, post.Place); err != nil {
		return saying, err
	}
	if post.File == "" || post.Text != "" {
		err = message.CheckText(post.Text)
	}
	if err == nil && post.File != "" {
		err = d.checkFile(p, post.File, caller != "")
	}
	return saying, err
}

// placeOf takes a service's bare name for its first owner's direct messages.
func (d *daemon) placeOf(ctx context.Context, p config.Persona, text string) (to place.Place, err error) {
	if to.Service = place.Service(text); !slices.Contains(place.Services, to.Service) {
		if to, err = place.Parse(text); err != nil {
			return to, err
		}
	}
	service := to.Service
	if bot, _ := p.Bot(service); bot.Absent() {
		return to, fmt.Errorf("%s has no %s bot: make one with `pantheon %s setup %[1]s`", p.Name, service.Title(), service)
	}
	if to.Channel == "" {
		if to, err = d.switchboard.OwnersPlace(ctx, p, service); err == nil && to.Channel == "" {
			err = fmt.Errorf("%s has no owner to write to: run `pantheon pair`", service.Title())
		}
	}
	return to, err
}

// checkFile keeps a persona, which posts without asking, to the folders that it may read without asking.
func (d *daemon) checkFile(p config.Persona, path string, byPersona bool) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s cannot be posted: %w", path, launch.Cause(err))
	case !info.Mode().IsRegular() || info.Size() == 0:
		return fmt.Errorf("%s cannot be posted: it is empty, or not a file", path)
	case info.Size() > message.MaxFileBytes:
		return fmt.Errorf("%s is over the limit of 100 MiB", path)
	}
	inside := func(dir string) bool {
		file, fileErr := filepath.EvalSymlinks(path)
		dir, dirErr := filepath.EvalSymlinks(dir)
		return fileErr == nil && dirErr == nil && strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
	}
	own := slices.ContainsFunc(append([]string{p.Workspace}, p.Dirs...), inside) && !inside(string(d.home))
	if byPersona && !own && !inside(d.home.Persona(p.Name).Inbox()) {
		return fmt.Errorf("%s is outside %s's folders: a persona posts files from its workspace, its dirs and its inbox", path, p.Name)
	}
	return nil
}
