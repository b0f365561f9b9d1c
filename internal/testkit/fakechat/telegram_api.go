package fakechat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// telegramMethods run under the lock.
var telegramMethods = map[string]func(*Telegram, telegramRequest) telegramReply{
	"answerCallbackQuery": (*Telegram).answerCallbackQuery,
	"deleteMessage":       inChat((*Telegram).deleteMessage),
	"editMessageText":     inChat((*Telegram).editMessageText),
	"getFile":             (*Telegram).getFile,
	"getMe":               (*Telegram).getMe,
	"getUpdates":          (*Telegram).getUpdates,
	"getWebhookInfo":      (*Telegram).getWebhookInfo,
	"sendChatAction":      inChat((*Telegram).sendChatAction),
	"sendDocument":        inChat((*Telegram).sendDocument),
	"sendMessage":         inChat((*Telegram).sendMessage),
	"sendPhoto":           inChat((*Telegram).sendPhoto),
	"setMessageReaction":  inChat((*Telegram).setMessageReaction),
	"setMyCommands":       (*Telegram).setMyCommands,
}

type telegramRequest struct {
	Call
	bot  *telegramBot
	http *http.Request
}

type telegramReply struct {
	OK          bool            `json:"ok"`
	Result      json.RawMessage `json:"result,omitempty"`
	Status      int             `json:"error_code,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
	} `json:"parameters,omitzero"`
}

func (r telegramReply) write(w http.ResponseWriter) {
	r.OK = r.Status == 0
	writeJSON(w, r.Status, encode(r))
}

func telegramError(status int, detail string) telegramReply {
	return telegramReply{Status: status, Description: strings.TrimSuffix(http.StatusText(status)+": "+detail, ": ")}
}

func telegramFault(fault Fault) response {
	status := http.StatusInternalServerError
	detail := ""
	if fault.Error != "" {
		status = http.StatusBadRequest
	}
	if fault.RetryAfter > 0 {
		detail = fmt.Sprintf("retry after %d", fault.RetryAfter)
	}
	reply := telegramError(cmp.Or(fault.Status, status), detail)
	reply.Description = cmp.Or(fault.Error, reply.Description)
	reply.Parameters.RetryAfter = fault.RetryAfter
	return reply
}

// rejectLocked refuses a call that a correct client would not have made.
func (t *Telegram) rejectLocked(call Call, detail string) telegramReply {
	t.addViolationLocked(call, detail)
	return telegramError(http.StatusBadRequest, detail)
}

// botOfToken returns the bot whose token is in the path, and its name.
func (t *Telegram) botOfToken(r *http.Request) (*telegramBot, string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if token, ok := strings.CutPrefix(r.PathValue("bot"), "bot"); ok && t.bots[token] != nil {
		return t.bots[token], t.bots[token].Name
	}
	return nil, ""
}

func (t *Telegram) serveAPI(w http.ResponseWriter, r *http.Request) {
	args, err := readArgs(r)
	if err != nil {
		telegramError(http.StatusBadRequest, err.Error()).write(w)
		return
	}
	bot, name := t.botOfToken(r)
	call := Call{Bot: name, Method: r.PathValue("method"), Args: args}
	t.serve(w, call, telegramFault, func() response {
		if bot == nil || bot.revoked {
			return telegramError(http.StatusUnauthorized, "")
		}
		method := telegramMethods[call.Method]
		if method == nil {
			t.addViolationLocked(call, "unknown method")
			return telegramError(http.StatusNotFound, "")
		}
		return method(t, telegramRequest{Call: call, bot: bot, http: r})
	})
}

func (t *Telegram) getMe(r telegramRequest) telegramReply {
	me := *t.users[r.bot.User]
	me.ReadsAll = !r.bot.privacy
	return telegramReply{Result: encode(me)}
}
