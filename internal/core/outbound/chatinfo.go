package outbound

import (
	"context"

	"signal-mcpl/channels"
)

// A chatInfo is what the daemon knows about a chat at the time of a send.
type chatInfo struct {
	// timer is the disappearing-message time that the daemon will apply.
	timer   int
	members []channels.Person
}

// chatInfo falls back on what envelopes have said if the daemon doesn't answer.
func (op *sendOp) chatInfo(ctx context.Context) (info chatInfo) {
	view, to := op.view, op.to
	chat := view.Dir.Chat(to.chat)
	if to.chat.IsGroup() {
		group, _ := view.FetchGroup(ctx, to.chat)
		info = chatInfo{group.Timer, group.Members}
	} else if to.person.UUID != "" {
		if found, _ := view.Contacts(ctx, string(to.person.UUID)); len(found) == 1 {
			info.timer = found[0].Timer
			if found[0].Is(view.Dir.Self()) || (view.Admits(to.chat) && chat.Name == "") {
				view.StoreContacts(found)
			}
		}
	}
	if info.timer == 0 && chat.Timer != nil {
		info.timer = *chat.Timer
	}
	return info
}
