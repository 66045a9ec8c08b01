package consent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

const maxCandidates = 10

// A change does what a command asks, and returns the reply to it, if any.
type change func(store.RecordTx) string

func replyWith(text string) change { return func(store.RecordTx) string { return text } }

func refuse(why error) change { return replyWith("Nothing was done: " + why.Error()) }

// prepare looks up all that a command from an owner's chat needs. It changes nothing yet.
func (s *Service) prepare(ctx context.Context, from channels.ID, cmd slashCommand) change {
	modes := map[string]contacts.Mode{
		"allow": contacts.ModeOn, "block": contacts.ModeOff, "watch": contacts.ModeWatch, "active": contacts.ModeActive,
	}
	if mode, found := modes[cmd.Verb]; found {
		return s.prepareMode(ctx, from, cmd, mode)
	}
	switch cmd.Verb {
	case "mute":
		return s.prepareMute(ctx, cmd.Subject)
	case "unmute":
		return s.prepareUnmute(ctx, cmd.Subject)
	case "chats":
		return replyWith(s.listChats(ctx))
	case "status":
		return replyWith(s.status(ctx))
	}
	return replyWith(help)
}

func (s *Service) prepareMode(ctx context.Context, from channels.ID, cmd slashCommand, mode contacts.Mode) change {
	if cmd.Subject == "" {
		return refuse(fmt.Errorf("give a name, a number or an id, as in /%s +12025550111", cmd.Verb))
	}
	chat, byName, err := s.findChat(ctx, cmd.Subject)
	if err != nil {
		return refuse(err)
	}
	to := recipientOf(chat)
	switch {
	case mode == contacts.ModeOff:
	case chat.Source == contacts.SourceWhitelist:
		return refuse(fmt.Errorf("%s is not in SIGNAL_GROUP_WHITELIST, which no command widens", to.Label))
	case byName:
		return func(tx store.RecordTx) string {
			s.addAccessCard(tx, to, accessRequest{Mode: mode, Owner: from},
				fmt.Sprintf("Chat: %s\nNew mode: %s\nAnybody can take any name, so check the number or the id.", to.Label, describeMode(to.Address, mode)))
			return ""
		}
	}
	return func(tx store.RecordTx) string { return setMode(tx, to, mode) }
}

func (s *Service) prepareMute(ctx context.Context, subject string) change {
	name, length, err := cutDuration(subject)
	if name != "" && name != subject {
		if _, _, notFound := s.view().Resolve(ctx, subject); notFound == nil { // as for a group called "Class 2d"
			name, length, err = subject, 0, nil
		}
	}
	if err != nil {
		return refuse(err)
	}
	chat, err := s.findChatOrAll(ctx, name)
	if err != nil {
		return refuse(err)
	}
	return func(tx store.RecordTx) string {
		until := access.Forever()
		if length > 0 {
			until = tx.Now().Add(length)
		}
		access.Mute(tx, chat.Chat, until)
		return fmt.Sprintf("Muted %s: %s. Messages are kept, but wake nobody.", s.formatUntil(until), recipientOf(chat).Label)
	}
}

func (s *Service) prepareUnmute(ctx context.Context, name string) change {
	chat, err := s.findChatOrAll(ctx, name)
	if err != nil {
		return refuse(err)
	}
	reply := "No longer muted: " + recipientOf(chat).Label + "."
	if all := s.view().Dir.MutedUntil(contacts.AllChats); chat.Chat != contacts.AllChats && !all.IsZero() {
		reply = "That chat has no mute of its own now, but every chat is muted " + s.formatUntil(all) + ". /unmute alone ends that."
	}
	return func(tx store.RecordTx) string {
		access.Unmute(tx, chat.Chat)
		return reply
	}
}

func (s *Service) findChatOrAll(ctx context.Context, name string) (access.ChatMode, error) {
	if name == "" || strings.EqualFold(name, "all") {
		return access.ChatMode{Chat: contacts.AllChats}, nil
	}
	chat, _, err := s.findChat(ctx, name)
	return chat, err
}

// findChat fails, in words for an owner, unless exactly one chat fits.
func (s *Service) findChat(ctx context.Context, text string) (chat access.ChatMode, byName bool, err error) {
	found, byName, err := s.view().Resolve(ctx, text)
	switch {
	case err != nil:
		return chat, false, err
	case len(found) > 1:
		return chat, false, fmt.Errorf("%d chats fit that name. Send the command again with a number or an id:\n%s",
			len(found), listUpTo(maxCandidates, found, func(m access.ChatMode) string { return recipientOf(m).Label }))
	}
	return found[0], byName, nil
}

func (s *Service) formatUntil(t time.Time) string {
	if !t.Before(access.Forever()) {
		return "until /unmute"
	}
	return "until " + t.In(s.options.Zone).Format("Mon 2 Jan 15:04 MST")
}
