package outbound

import (
	"context"

	"signal-mcpl/channels"
)

// chatInfo asks the daemon for the disappearing-message time that it will apply, and for a
// group's members. It falls back on what envelopes have said if the daemon doesn't answer.
func (op *sendOp) chatInfo(ctx context.Context) (timer int, members []channels.Person) {
	view, to := op.view, op.to
	chat := view.Dir.Chat(to.chat)
	if to.chat.IsGroup() {
		group, _ := view.FetchGroup(ctx, to.chat)
		timer, members = group.Timer, group.Members
	} else if to.person.UUID != "" {
		if found, _ := view.Contacts(ctx, string(to.person.UUID)); len(found) == 1 {
			timer = found[0].Timer
			if found[0].Is(view.Dir.Self()) || (view.Admits(to.chat) && chat.Name == "") {
				view.StoreContacts(found)
			}
		}
	}
	if timer == 0 && chat.Timer != nil {
		timer = *chat.Timer
	}
	return timer, members
}
