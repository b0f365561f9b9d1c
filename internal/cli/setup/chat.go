package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/chat"
	chats "pantheon/internal/chat/all"
	"pantheon/internal/chat/slack"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/message/place"
)

// A token may be pasted with its name, in quotes, or with a file's BOM.
var pastedToken = regexp.MustCompile(`^\x{feff}?(?:export\s+)?(?:[A-Z0-9_]+=)?["']?([\w:.-]+)["']?$`)

// Chat sets up one persona's bot on one chat service.
type Chat struct {
	Home    home.Home
	Persona string
	Service place.Service
	// Import is the Telegram plugin's state directory, if its token is to be taken.
	Import string
	// Wait ends the set-up with a round trip.
	Wait bool
	Out  io.Writer

	Client *control.Client
	// Start reloads the watchdog, or starts one, so that it uses the current files.
	Start        func(context.Context) error
	AwaitPairing func(ctx context.Context, asked, expires time.Time) error
}

// Run asks for the bot's tokens. It stores nothing until the service has accepted them.
func (c Chat) Run(ctx context.Context, dialogue *Dialogue) error {
	source, err := config.Read(c.Home.Config(), c.Home.Secrets())
	if err != nil {
		return err
	}
	before, err := source.Parse(agents.Abilities())
	if err != nil {
		return err
	}
	p, err := before.Persona(c.Persona)
	if err != nil {
		return control.UsageError(err)
	}
	after := source
	tokens, allowed, err := c.collectTokens(ctx, p, dialogue)
	if err != nil {
		return err
	}
	after.SecretsText, err = source.SetSecrets(tokens)
	if err != nil {
		return err
	}
	next, err := after.Parse(agents.Abilities())
	if configErr, ok := errors.AsType[*config.Error](err); ok {
		return control.UsageError(fmt.Errorf("nothing was stored, as then %s", configErr.Text))
	}
	p, _ = next.Persona(c.Persona)
	identity, err := c.checkBot(ctx, p)
	if err != nil {
		return fmt.Errorf("nothing was stored, as %s's %s bot %w", p.Name, c.Service.Title(), err)
	}
	if err := c.addOwners(after, allowed, dialogue); err != nil {
		return err
	}
	if err := replaceFile(c.Home.Secrets(), after.SecretsText); err != nil {
		return err
	}
	dialogue.say("%s is @%s on %s. Its tokens are in %s.", p.Name, identity.Name, c.Service.Title(), c.Home.Secrets())
	if identity.Privacy.Problem != "" {
		dialogue.say("If you want it in a group: the bot %s.", identity.Privacy)
	}
	for _, path := range p.Markdown() {
		if _, err := os.Stat(path); path != "" && err != nil {
			return fmt.Errorf("%s cannot answer yet, as %s is missing: create it, or correct `harness` and `definition` in %s", p.Name, path, c.Home.Config())
		}
	}
	return c.finish(ctx, identity, dialogue)
}

// collectTokens asks for the bot's tokens, or takes them from the Telegram plugin. In that case it also returns the senders
// that the plugin allowed.
func (c Chat) collectTokens(ctx context.Context, p config.Persona, dialogue *Dialogue) (tokens config.Variables, allowed []string, err error) {
	names := config.TokensOf(p.Name)
	old, _ := p.Bot(c.Service)
	tokens = config.Variables{}
	askToken := func(name, question, stored string) {
		if stored != "" {
			question += " (Enter keeps the stored one)"
		}
		typed := dialogue.askSecret(ctx, question, stored != "")
		if match := pastedToken.FindStringSubmatch(cmp.Or(typed, stored)); match != nil && dialogue.err == nil {
			tokens[name] = match[1]
		} else if err == nil {
			err = cmp.Or[error](dialogue.err, control.UsageError(errors.New("nothing was stored, as that is no token: paste one on each line, by itself")))
		}
	}
	if c.Service == place.Slack {
		manifest, link := slack.Manifest(p.Name, p.DisplayName, cmp.Or(p.Description, "A Pantheon persona"))
		fmt.Fprintf(c.Out, "%s\n\n%s\n\n", manifest, link)
		dialogue.say("1. Open that link to create the app from the manifest above it, and install the app in your workspace.\n" +
			"2. Copy the Bot User OAuth Token from OAuth & Permissions.\n" +
			"3. Under Basic Information, generate an app-level token with the scope connections:write.\n")
		askToken(names.SlackBot, "Bot token, xoxb-…", old.Token)
		askToken(names.SlackApp, "App token, xapp-…", old.AppToken)
		return tokens, nil, err
	}

	if old.SendOnly {
		return nil, nil, control.UsageError(fmt.Errorf("%s hears Telegram through Claude Code's plugin. To have Pantheon hold the bot, remove the plugin "+
			"from its `channels` in %s, and run this again with --import %s", p.Name, c.Home.Config(), p.PluginDir()))
	}
	workDir, _ := os.Getwd() // without it only an absolute path works
	dir := cmp.Or(config.Resolve(workDir, c.Import), p.PluginDir())
	plugin := config.ReadPlugin(dir)
	if c.Import != "" && plugin.Token == "" {
		return nil, nil, control.UsageError(fmt.Errorf("%s has no TELEGRAM_BOT_TOKEN: give the plugin's state directory, often ~/.claude/channels/telegram", filepath.Join(dir, ".env")))
	}
	canOfferImport := plugin.Token != "" && old.Absent() && dialogue.atTerminal()
	if c.Import != "" || (canOfferImport && dialogue.confirm("Take over the bot of Claude Code's plugin in "+dir+"?", false)) {
		dialogue.say("Stop any other Claude Code session that has the plugin switched on: it would poll the same bot.")
		return config.Variables{names.Telegram: plugin.Token}, plugin.Allowed, nil
	}
	dialogue.say("Write /newbot to https://t.me/BotFather, which gives you a token.")
	askToken(names.Telegram, "Bot token", old.Token)
	return tokens, nil, err
}

// checkBot tries the bot's tokens. The text of its error is worded to follow "the bot".
func (c Chat) checkBot(ctx context.Context, p config.Persona) (chat.Identity, error) {
	settings, _ := p.Bot(c.Service)
	bot := chats.Open(settings)
	identity, err := bot.Identify(ctx)
	if err == nil {
		err = bot.Probe(ctx)
	}
	if err != nil {
		return identity, fmt.Errorf("cannot connect: %w", err)
	}
	if identity.Fault.Problem != "" {
		return identity, errors.New(identity.Fault.String())
	}
	return identity, nil
}

// addOwners makes owners of the users that the plugin allowed, since they could approve tool use there too.
func (c Chat) addOwners(source config.Source, users []string, dialogue *Dialogue) error {
	current, err := source.Parse(agents.Abilities())
	if err != nil {
		return err
	}
	known := current.Chats[c.Service]
	users = slices.DeleteFunc(users, func(user string) bool {
		return slices.Contains(known.Owners, user) || slices.Contains(known.Guests, user)
	})
	if len(users) == 0 {
		return nil
	}
	line := fmt.Sprintf("owners = [%s]", strings.Join(slices.Concat(known.Owners, users), ", "))
	if err := setLine(source, string(c.Service), line); err != nil {
		return control.UsageError(fmt.Errorf("nothing was stored: put %s under [%s] in %s, and run this again (%w)", line, c.Service, source.Path, err))
	}
	dialogue.say("The plugin's allowed senders are now owners in %s: %s.", source.Path, strings.Join(users, ", "))
	return nil
}
