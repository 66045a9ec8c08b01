package access

import (
	"cmp"
	"context"
	"slices"

	"signal-mcpl/channels"
)

// A RosterKind says what a [RosterEntry] is.
type RosterKind string

// The kinds, in the order of a roster.
const (
	KindSelf   RosterKind = "self"
	KindPerson RosterKind = "person"
	KindGroup  RosterKind = "group"
	// KindOtherGroup is one that the account has left, or is only invited to.
	KindOtherGroup RosterKind = "other-group"
)

// A RosterEntry is a person or a group that the daemon knows. Its texts are each one harmless line.
type RosterEntry struct {
	ID       channels.ID `json:"channelId"`
	Kind     RosterKind  `json:"kind"`
	Admitted bool        `json:"admitted"`
	Name     string      `json:"name,omitempty"`
	Number   string      `json:"number,omitempty"`
}

// Roster lists all that the daemon knows, by kind and name. It is for the
// operator: no agent may learn of a chat that isn't admitted.
func (r *Rules) Roster(ctx context.Context) ([]RosterEntry, error) {
	if _, err := r.accounts.Select(ctx); err != nil {
		return nil, err
	}
	v, daemon := r.View(Scope{}), r.accounts.Daemon()
	if err := v.ResolveListed(ctx); err != nil {
		return nil, err
	}
	people, err := daemon.AllContacts(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := daemon.Groups(ctx)
	if err != nil {
		return nil, err
	}

	roster := make([]RosterEntry, 0, len(people)+len(groups))
	for _, contact := range people {
		p, chat, kind := v.Dir.Complete(contact.Person), channels.Direct(contact.UUID), KindPerson
		if p.Is(v.Dir.Self()) {
			kind = KindSelf
		}
		name := cmp.Or(p.Name, v.Dir.Chat(chat).Name, contact.Username)
		roster = append(roster, RosterEntry{ID: chat, Kind: kind, Admitted: v.HearsIn(chat, p), Name: oneLine(name), Number: oneLine(p.Number)})
	}
	for _, group := range groups {
		kind := KindGroup
		if !group.IsMember {
			kind = KindOtherGroup
		}
		roster = append(roster, RosterEntry{ID: group.ID, Kind: kind, Admitted: v.Dir.Admits(group.ID), Name: oneLine(group.Name)})
	}
	order := []RosterKind{KindSelf, KindPerson, KindGroup, KindOtherGroup}
	slices.SortFunc(roster, func(x, y RosterEntry) int {
		return cmp.Or(slices.Index(order, x.Kind)-slices.Index(order, y.Kind),
			cmp.Compare(channels.NameKey(x.Name), channels.NameKey(y.Name)), cmp.Compare(x.ID, y.ID))
	})
	return roster, nil
}
