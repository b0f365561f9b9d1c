package fakechat

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const connectionsOpen = "apps.connections.open"

// slackMethods run under the lock. Those with no scope here either need none
// or need one that depends on the channel.
var slackMethods = map[string]struct {
	scope string
	run   func(*Slack, slackRequest) slackReply
}{
	connectionsOpen:                {"", (*Slack).connectionsOpen},
	"auth.test":                    {"", (*Slack).authTest},
	"bots.info":                    {"users:read", (*Slack).botsInfo},
	"chat.delete":                  {"chat:write", (*Slack).deletePost},
	"chat.postMessage":             {"chat:write", (*Slack).postMessage},
	"chat.update":                  {"chat:write", (*Slack).update},
	"conversations.history":        {"", (*Slack).history},
	"conversations.info":           {"", (*Slack).conversationsInfo},
	"conversations.open":           {"im:write", (*Slack).conversationsOpen},
	"conversations.replies":        {"", (*Slack).replies},
	"files.completeUploadExternal": {"files:write", (*Slack).completeUpload},
	"files.getUploadURLExternal":   {"files:write", (*Slack).beginUpload},
	"files.info":                   {"files:read", (*Slack).filesInfo},
	"reactions.add":                {"reactions:write", (*Slack).react},
	"reactions.remove":             {"reactions:write", (*Slack).react},
	"users.conversations":          {"", (*Slack).usersConversations},
	"users.info":                   {"users:read", (*Slack).usersInfo},
}

type slackRequest struct {
	Call
	bot *slackBot
}

// slackReply has the fields of every method's reply.
type slackReply struct {
	OK        bool                  `json:"ok"`
	Error     string                `json:"error,omitempty"`
	Needed    string                `json:"needed,omitempty"`
	Warning   string                `json:"warning,omitempty"`
	URL       string                `json:"url,omitempty"`
	Team      string                `json:"team,omitempty"`
	TeamID    string                `json:"team_id,omitempty"`
	User      json.RawMessage       `json:"user,omitempty"` // a name or a slackUser
	UserID    string                `json:"user_id,omitempty"`
	BotID     string                `json:"bot_id,omitempty"`
	Bot       slackApp              `json:"bot,omitzero"`
	Channel   json.RawMessage       `json:"channel,omitempty"` // an id or a slackChannel
	Channels  []slackChannel        `json:"channels,omitzero"`
	TS        string                `json:"ts,omitempty"`
	Message   *slackMessage         `json:"message,omitempty"`
	Messages  []slackMessage        `json:"messages,omitzero"`
	HasMore   bool                  `json:"has_more,omitempty"`
	UploadURL string                `json:"upload_url,omitempty"`
	FileID    string                `json:"file_id,omitempty"`
	File      slackFile             `json:"file,omitzero"`
	Files     []slackFile           `json:"files,omitempty"`
	Metadata  slackResponseMetadata `json:"response_metadata,omitzero"`

	status, retryAfter int
	scopes             string
}

type slackResponseMetadata struct {
	NextCursor string   `json:"next_cursor,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
}

type slackApp struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	User string `json:"user_id,omitempty"`
	App  string `json:"app_id"`
}

type slackUser struct {
	ID       string `json:"id"`
	Team     string `json:"team_id"`
	Name     string `json:"name"`
	RealName string `json:"real_name"`
	IsBot    bool   `json:"is_bot"`
	Profile  struct {
		DisplayName string `json:"display_name"`
		RealName    string `json:"real_name"`
	} `json:"profile"`
}

func (r slackReply) write(w http.ResponseWriter) {
	r.OK = r.Error == ""
	if r.scopes != "" {
		w.Header().Set("X-OAuth-Scopes", r.scopes)
	}
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(r.retryAfter))
	}
	writeJSON(w, r.status, encode(r))
}

func slackFault(fault Fault) response {
	usual := "fatal_error"
	if fault.Status == http.StatusTooManyRequests {
		usual = "ratelimited"
	}
	return slackReply{Error: cmp.Or(fault.Error, usual), status: fault.Status, retryAfter: fault.RetryAfter}
}

func missingScope(scope string) slackReply { return slackReply{Error: "missing_scope", Needed: scope} }

// rejectLocked refuses a call that a correct client would not have made.
func (s *Slack) rejectLocked(call Call, code, detail string) slackReply {
	s.addViolationLocked(call, strings.TrimSuffix(code+": "+detail, ": "))
	return slackReply{Error: code}
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// botOfToken returns the bot whose bot token or app token this is, and the bot's name. The bot is nil if there is none.
func (s *Slack) botOfToken(token string) (*slackBot, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bot := find(s.bots, func(b *slackBot) bool { return b.Token == token || b.AppToken == token }); bot != nil {
		return bot, bot.Name
	}
	return nil, ""
}

func (s *Slack) serveAPI(w http.ResponseWriter, r *http.Request) {
	args, err := readArgs(r)
	if err != nil {
		slackReply{Error: "invalid_form_data"}.write(w)
		return
	}
	request := slackRequest{Call: Call{Method: r.PathValue("method"), Args: args}}
	token := bearer(r)
	if request.Method != connectionsOpen {
		token = cmp.Or(token, args.Get("token"))
	}
	args.Del("token")
	request.bot, request.Bot = s.botOfToken(token)
	s.serve(w, request.Call, slackFault, func() response {
		reply := s.dispatchLocked(request, token)
		if request.bot != nil && token == request.bot.Token && !request.bot.revoked {
			reply.scopes = strings.Join(request.bot.scopes, ",")
		}
		return reply
	})
}

func (s *Slack) dispatchLocked(r slackRequest, token string) slackReply {
	method, known := slackMethods[r.Method]
	person := s.userTokens[token]
	switch {
	case !known:
		return s.rejectLocked(r.Call, "unknown_method", "")
	case token == "":
		return slackReply{Error: "not_authed"}
	case person != nil && r.Method == "auth.test":
		return s.identity(person)
	case person != nil:
		return slackReply{Error: "not_allowed_token_type"}
	case r.bot == nil:
		return slackReply{Error: "invalid_auth"}
	case r.bot.revoked:
		return slackReply{Error: "token_revoked"}
	case (token == r.bot.AppToken) != (r.Method == connectionsOpen): // an app token opens sockets, and does nothing else
		return slackReply{Error: "not_allowed_token_type"}
	case method.scope != "" && !slices.Contains(r.bot.scopes, method.scope):
		return missingScope(method.scope)
	}
	return method.run(s, r)
}

func (s *Slack) identity(user *slackUser) slackReply {
	return slackReply{URL: s.origin + "/", Team: "Olympus", TeamID: slackTeam, User: encode(user.Name), UserID: user.ID}
}

func (s *Slack) authTest(r slackRequest) slackReply {
	reply := s.identity(s.users[r.bot.User])
	reply.BotID = r.bot.id
	return reply
}

func (s *Slack) botsInfo(r slackRequest) slackReply {
	bot := find(s.bots, func(b *slackBot) bool { return b.id == r.Args.Get("bot") })
	if bot == nil {
		return slackReply{Error: "bot_not_found"}
	}
	return slackReply{Bot: slackApp{ID: bot.id, Name: bot.Name, User: bot.User, App: bot.app}}
}

func (s *Slack) usersInfo(r slackRequest) slackReply {
	user := s.users[r.Args.Get("user")]
	if user == nil {
		return slackReply{Error: "user_not_found"}
	}
	return slackReply{User: encode(user)}
}

// joinedChannelLocked returns a channel that bot is in, or else nil and the refusal.
func (s *Slack) joinedChannelLocked(bot *slackBot, id string) (*slackChannel, slackReply) {
	channel := s.channelLocked(id)
	switch {
	case channel == nil, channel.IsIM && !channel.has(bot):
		return nil, slackReply{Error: "channel_not_found"}
	case !channel.has(bot):
		return nil, slackReply{Error: "not_in_channel"}
	}
	return channel, slackReply{}
}

func (s *Slack) conversationsInfo(r slackRequest) slackReply {
	channel := s.channelLocked(r.Args.Get("channel"))
	if channel == nil || channel.IsIM && !channel.has(r.bot) {
		return slackReply{Error: "channel_not_found"}
	}
	if scope := channel.scope("read"); !slices.Contains(r.bot.scopes, scope) {
		return missingScope(scope)
	}
	info := *channel
	info.IsMember = channel.IsChannel && channel.has(r.bot)
	return slackReply{Channel: encode(info)}
}

func (s *Slack) conversationsOpen(r slackRequest) slackReply {
	user := s.users[r.Args.Get("users")]
	switch {
	case user == nil:
		return slackReply{Error: "user_not_found"}
	case user.IsBot:
		return slackReply{Error: "cannot_dm_bot"}
	}
	return slackReply{Channel: encode(s.directLocked(user, r.bot))}
}

// react is reactions.add and reactions.remove.
func (s *Slack) react(r slackRequest) slackReply {
	channel, refusal := s.joinedChannelLocked(r.bot, r.Args.Get("channel"))
	if channel == nil {
		return refusal
	}
	message := channel.message(r.Args.Get("timestamp"))
	if message == nil || message.Subtype == tombstone {
		return slackReply{Error: "message_not_found"}
	}
	reaction := slackReaction{name: r.Args.Get("name"), user: r.bot.User}
	if reaction.name == "" || strings.Trim(reaction.name, "abcdefghijklmnopqrstuvwxyz0123456789_+-") != "" {
		return s.rejectLocked(r.Call, "invalid_name", reaction.name)
	}
	at := slices.Index(message.reactions, reaction)
	switch adding := r.Method == "reactions.add"; {
	case adding && at >= 0:
		return slackReply{Error: "already_reacted"}
	case adding:
		message.reactions = append(message.reactions, reaction)
	case at < 0:
		return slackReply{Error: "no_reaction"}
	default:
		message.reactions = slices.Delete(message.reactions, at, at+1)
	}
	return slackReply{}
}
