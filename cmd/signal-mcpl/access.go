package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

func runAccess(ctx context.Context, args []string, asJSON bool) (err error) {
	var mode contacts.Mode
	if len(args) == 2 {
		if mode, err = contacts.ParseMode(args[1]); err != nil {
			return usageError("%w", err)
		}
	}
	return withLog(func(a *app.App) error {
		view := operatorView(ctx, a)
		if len(args) == 0 {
			return printModes(view.Modes(ctx), asJSON)
		}
		chat, byName, err := findChat(ctx, view, args[0])
		if err != nil {
			return err
		}
		if len(args) == 2 {
			if byName && mode != contacts.ModeOff {
				return usageError("anybody can take any name, so give the number or the id: %s", describeChat(chat))
			}
			if chat, err = storeMode(view, chat, mode); err != nil {
				return err
			}
		}
		return printModes([]access.ChatMode{chat}, asJSON)
	})
}

// operatorView is the view of the daemon's account or, if it can't be asked, of the one that the log last saw there.
func operatorView(ctx context.Context, a *app.App) access.View {
	_, _ = a.Core.Accounts.Select(ctx) // modes can be changed while the daemon is down
	return a.Core.Rules.View(access.Scope{})
}

// findChat returns the one chat that an id, a number or a name means.
func findChat(ctx context.Context, view access.View, text string) (chat access.ChatMode, byName bool, err error) {
	found, byName, err := view.Resolve(ctx, text)
	switch {
	case err != nil:
		return chat, false, usageError("%w", err)
	case len(found) > 1:
		var candidates strings.Builder
		for _, candidate := range found {
			candidates.WriteString("\n  " + describeChat(candidate))
		}
		return chat, false, usageError("that name fits %d chats; give the number or the id of one:%s", len(found), &candidates)
	}
	return found[0], byName, nil
}

func describeChat(m access.ChatMode) string {
	return fmt.Sprintf("%s %s %s", m.Chat, cmp.Or(m.Number, "-"), m.Name)
}

// storeMode returns the mode that then holds.
func storeMode(view access.View, chat access.ChatMode, mode contacts.Mode) (access.ChatMode, error) {
	switch {
	case chat.Chat.Person() != "":
		// So that the number finds this mode while the daemon is down.
		view.StoreChats(channels.Chat{ID: chat.Chat, Number: chat.Number})
	case !chat.Chat.IsGroup() && mode == contacts.ModeDefault && view.Dir.Overrides()[chat.Chat].Mode == contacts.ModeDefault:
		return chat, errors.New("no mode is stored under that number, and its owner is not known; `signal-mcpl access` lists the ids")
	}
	if err := store.Update(view.Log, func(tx store.RecordTx) { access.SetMode(tx, chat.Chat, mode) }); err != nil {
		return chat, err
	}
	view.Sync()
	now := view.Mode(chat.Chat)
	now.Name, now.Number = chat.Name, chat.Number
	if now.Source == contacts.SourceWhitelist && mode != contacts.ModeDefault && mode != contacts.ModeOff {
		fmt.Fprintln(os.Stderr, "The mode is stored, but SIGNAL_GROUP_WHITELIST leaves this chat out, and that wins.")
	}
	if caveat := access.ModeWarning(chat.Chat, mode); caveat != "" {
		fmt.Fprintln(os.Stderr, caveat)
	}
	return now, nil
}

func printModes(modes []access.ChatMode, asJSON bool) error {
	return printList(modes, asJSON, "ID\tMODE\tFROM\tMUTED\tNUMBER\tNAME", func(m access.ChatMode) []string {
		source, muted := string(m.Source), "no"
		if !m.GuestUntil.IsZero() {
			source += " until " + m.GuestUntil.Format(time.RFC3339)
		}
		if m.MutedUntil.Equal(access.Forever()) {
			muted = "yes"
		} else if !m.MutedUntil.IsZero() {
			muted = "until " + m.MutedUntil.Format(time.RFC3339)
		}
		// The name is last, so that it can neither pass for another column nor shift one.
		return []string{string(m.Chat), string(m.Mode), source, muted, cmp.Or(m.Number, "-"), cmp.Or(m.Name, "-")}
	})
}
