package bridge

import (
	"context"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/signalcli"
)

// circumstances are what the daemon knows about a chat at the time of a send.
type circumstances struct {
	// timer is the disappearing-message time that the daemon will apply.
	timer   int
	members []channels.Person
}

// survey falls back on what envelopes have said if the daemon doesn't answer.
func (b *Bridge) survey(ctx context.Context, a *account, d destination) circumstances {
	chat := a.dir.Chat(d.chat)
	var c circumstances
	if d.chat.IsGroup() {
		for _, speaker := range chat.Speakers {
			c.members = append(c.members, channels.Person{UUID: speaker})
		}
		groups, _ := b.askGroups(ctx, a)
		if i := slices.IndexFunc(groups, func(g signalcli.Group) bool { return g.ID == d.chat }); i >= 0 {
			c = circumstances{groups[i].Timer, groups[i].Members}
		}
	} else if d.person.UUID != "" {
		if found, _ := b.cachedContacts(ctx, a, string(d.person.UUID)); len(found) == 1 {
			c.timer = found[0].Timer
			if found[0].Is(a.dir.Self()) || (a.dir.Admits(d.chat) && chat.Name == "") {
				b.meet(a, found)
			}
		}
	}
	if c.timer == 0 && chat.Timer != nil {
		c.timer = *chat.Timer
	}
	return c
}

// Audience returns who may answer a question in a chat: its person or its
// members, as far as they are heard there or are owners. A number whose
// owner is not known yet gives one empty UUID.
func (g *Agent) Audience(ctx context.Context, chat channels.ID) []channels.UUID {
	b, a := g.bridge, g.bridge.account()
	if !a.dir.Resolved() {
		b.check("looking up the listed numbers", b.resolveListed(ctx, a))
	}
	b.learnOwnUUID(ctx, a)
	people := []channels.Person{{UUID: chat.Person()}}
	if number, err := contacts.ParseNumber(string(chat)); err == nil && chat.Person() == "" {
		people[0].Number = number
	}
	if chat.IsGroup() {
		if !a.dir.Admits(chat) {
			return nil
		}
		people = b.survey(ctx, a, destinationOf(chat)).members
	}
	var audience []channels.UUID
	for _, person := range people {
		isAsker := chat.IsGroup() && person.Is(a.dir.Self())
		counts := a.dir.Hears(chat, person, person) == contacts.Heard || a.dir.Owner(person) == contacts.Heard
		if (person.UUID != "" || person.Number != "") && !isAsker && counts {
			audience = append(audience, person.UUID)
		}
	}
	return audience
}
