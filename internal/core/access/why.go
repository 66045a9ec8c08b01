package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/store"
)

// The rules by which a message that is heard wakes the agent or doesn't. They are stored.
const (
	wakeDirect    = "a direct message"
	wakeMention   = "a mention or a wake word"
	wakeReply     = "a reply to the agent"
	wakeActive    = "the chat is active"
	quietWatch    = "the chat is watched"
	quietMuted    = "muted"
	quietRounds   = "too many quick rounds with the agent"
	quietShared   = "meant for the account's person"
	quietOwnWords = "sent from the account's own phone"
	quietAmbient  = "not addressed to the agent"
)

// OwnerAsked is the verdict on a stranger's message that is held. Its words stay true whatever the owner decides.
const OwnerAsked contacts.Verdict = "a stranger then, so it was left to an owner's card"

// HeardDecision returns the decision on a message that is heard, and has had [View.MarkArrival].
func (v View) HeardDecision(m channels.Message) store.Decision {
	mode, source := v.Dir.Mode(m.Channel)
	if m.Channel.IsGroup() && mode == contacts.ModeOn && source != contacts.SourceOpen {
		source = "a member who is on"
	}
	tags := v.Reader().Addressing(m)
	d := store.Decision{Chat: m.Channel, Author: m.Author, Heard: true, Hearing: string(source), Woke: tags != nil}
	switch {
	case slices.Contains(tags, channels.TagDM):
		d.Waking = wakeDirect
	case slices.Contains(tags, channels.TagMention):
		d.Waking = wakeMention
	case slices.Contains(tags, channels.TagReply):
		d.Waking = wakeReply
	case d.Woke:
		d.Waking = wakeActive
	case mode == contacts.ModeWatch:
		d.Waking = quietWatch
	case !v.Dir.MutedUntil(m.Channel).IsZero():
		d.Waking = quietMuted
	case m.Quiet:
		d.Waking = quietRounds
	case m.Origin == channels.FromPhone:
		d.Waking = quietOwnWords
	case v.rules.Shared():
		d.Waking = quietShared
	default:
		d.Waking = quietAmbient
	}
	return d
}

// An Explanation says what became of somebody's latest message of one sort. Its
// texts are each one harmless line.
type Explanation struct {
	Time         time.Time     `json:"time"`
	Chat         channels.ID   `json:"channelId"`
	ChatName     string        `json:"chatName,omitempty"`
	Author       channels.UUID `json:"author"`
	AuthorName   string        `json:"authorName,omitempty"`
	AuthorNumber string        `json:"authorNumber,omitempty"`
	Heard        bool          `json:"heard"`
	Woke         bool          `json:"woke"`
	Answered     bool          `json:"answered"`
	// Hearing is the rule by which it was heard or not, and Waking that by which it then woke the agent or not.
	Hearing string `json:"hearingRule"`
	Waking  string `json:"wakingRule,omitempty"`
	// Change is the command or the setting that would decide otherwise.
	Change string `json:"change,omitempty"`
}

// Why explains the latest decisions, newest first: those in a chat or about its
// person or, given "", all. It is for the operator and the owners. It asks the
// daemon for names, and fails only if the log does.
func (v View) Why(ctx context.Context, chat channels.ID, limit int) ([]Explanation, error) {
	decisions, err := v.Log.Decisions(chat, limit)
	explanations := make([]Explanation, len(decisions))
	if len(decisions) == 0 {
		return explanations, err
	}
	v.Sync()
	named, _ := v.allChats(ctx) // the ids will do
	for i, d := range decisions {
		author := channels.Direct(d.Author)
		in, by := v.namedMode(d.Chat, named[d.Chat]), v.namedMode(author, named[author])
		explanations[i] = Explanation{
			Time: d.At, Chat: d.Chat, ChatName: in.Name, Author: d.Author, AuthorName: by.Name, AuthorNumber: by.Number,
			Heard: d.Heard, Woke: d.Woke, Answered: d.Answered, Hearing: d.Hearing, Waking: d.Waking, Change: changeFor(d.Decision),
		}
	}
	return explanations, nil
}

func changeFor(d store.Decision) string {
	command := func(chat channels.ID, mode contacts.Mode) string {
		return fmt.Sprintf("signal-mcpl access %s %s", chat, mode)
	}
	switch contacts.Verdict(d.Hearing) {
	case contacts.Excluded:
		return "add the group to SIGNAL_GROUP_WHITELIST, or unset that"
	case contacts.OwnPhone:
		return "add the account's number to SIGNAL_DM_USERS, or set SIGNAL_SHARED_ACCOUNT=true"
	case contacts.Undecided:
		return "signal-mcpl doctor"
	case contacts.GroupOff:
		return command(d.Chat, contacts.ModeOn)
	case contacts.Unlisted, contacts.PersonOff, contacts.PersonWatched, OwnerAsked:
		return command(channels.Direct(d.Author), contacts.ModeOn)
	}
	switch d.Waking {
	case quietWatch:
		return command(d.Chat, contacts.ModeOn)
	case quietMuted:
		return "/unmute, from an owner's phone"
	case quietRounds:
		return fmt.Sprintf("somebody else speaks, or the sender is silent for %.0f minutes", RoundsResetAfter.Minutes())
	case quietAmbient, quietShared:
		return command(d.Chat, contacts.ModeActive) + ", or SIGNAL_WAKE_WORDS"
	case quietOwnWords, "":
		return ""
	}
	return command(d.Chat, contacts.ModeWatch)
}

// Who names the author, and the group if there is one.
func (e Explanation) Who() string {
	who := strings.TrimSpace(fmt.Sprintf("%s (%s)", quoted(e.AuthorName), cmp.Or(e.AuthorNumber, string(e.Author))))
	if e.Chat.Person() != e.Author {
		who += " in " + cmp.Or(quoted(e.ChatName), string(e.Chat))
	}
	return who
}

// quoted keeps a name from passing for the words around it.
func quoted(name string) string {
	if name == "" {
		return ""
	}
	return `"` + strings.ReplaceAll(name, `"`, "'") + `"`
}

// Outcome says whether the message was heard, woke the agent and was answered, and by which rules.
func (e Explanation) Outcome() string {
	if !e.Heard {
		return "not heard (" + e.Hearing + ")"
	}
	woke, answered := "woke nobody", "not answered"
	if e.Woke {
		woke = "woke the agent"
	}
	if e.Answered {
		answered = "answered"
	}
	return fmt.Sprintf("heard (%s), %s (%s), %s", e.Hearing, woke, e.Waking, answered)
}
