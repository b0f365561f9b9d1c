package fakechat

func (t *Telegram) setMyCommands(r telegramRequest) telegramReply {
	panic("to be written")
}
