package outbound

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
)

// A Verb is a kind of [Action].
type Verb string

// The verbs, with the fields of [Action] that each uses.
const (
	Send   Verb = "send"   // Text, Files, and Target to reply to
	React  Verb = "react"  // Target, TargetAuthor, Emoji, Remove
	Edit   Verb = "edit"   // Target, Text
	Delete Verb = "delete" // Target

	CreatePoll Verb = "create-poll" // Text, Options, Multiple
	Vote       Verb = "vote"        // Target, and Options by their text or number
	ClosePoll  Verb = "close-poll"  // Target

	CreateGroup      Verb = "create-group"      // Text as its name, Members; no recipient
	JoinGroup        Verb = "join-group"        // Text as its link; no recipient
	AcceptInvitation Verb = "accept-invitation" // nothing
	AddMembers       Verb = "add-members"       // Members
	RemoveMembers    Verb = "remove-members"    // Members
	LeaveGroup       Verb = "leave-group"       // Members as the new admins, if need be
)

// noticeVerb is how the log marks the sends of the [System] role.
const noticeVerb = "notice"

func (v Verb) changesGroup() bool {
	return slices.Contains([]Verb{CreateGroup, JoinGroup, AcceptInvitation, AddMembers, RemoveMembers, LeaveGroup}, v)
}

// An Action is something to do in a chat. Its JSON form is stored while it waits for approval.
type Action struct {
	Verb Verb `json:"verb"`
	// Text is Markdown, where it is a message.
	Text  string             `json:"text,omitempty"`
	Files []attachments.File `json:"files,omitempty"`
	// Phone renders Text as [markdown.ParsePhone] does, instead of [markdown.Parse].
	Phone bool `json:"phone,omitempty"`
	// Target is the id of the message acted on.
	Target channels.Timestamp `json:"target,omitempty"`
	// TargetAuthor is looked up in the log if zero.
	TargetAuthor channels.Person `json:"targetAuthor,omitzero"`
	Emoji        string          `json:"emoji,omitempty"`
	Remove       bool            `json:"remove,omitempty"`
	Options      []string        `json:"options,omitempty"`
	Multiple     bool            `json:"multiple,omitempty"`
	// Members are spelt like recipients.
	Members []string `json:"members,omitempty"`
	// Key makes the action happen at most once, across processes and restarts:
	// a repeat gets the first outcome, unless that was [Failed].
	Key string `json:"key,omitempty"`
	// SharedKey makes the key count for each chat apart.
	SharedKey bool `json:"sharedKey,omitempty"`
	// Due is when a scheduled action was meant to happen.
	Due time.Time `json:"due,omitzero"`
}

// MaxSendBytes is the most that the files of one send may hold together.
const MaxSendBytes = 64 << 20

const (
	maxTextBytes = 256 << 10
	maxFiles     = 128
	maxKeyBytes  = 256
)

// CheckFiles refuses files that one send can't take.
func CheckFiles(files []attachments.File) error {
	var total int64
	for _, file := range files {
		total += file.Size()
		if file.Size() == 0 || file.Size() > signalcli.MaxFileBytes {
			return fmt.Errorf("a file must have from 1 to %d bytes", signalcli.MaxFileBytes)
		}
	}
	if len(files) > maxFiles || total > MaxSendBytes {
		return fmt.Errorf("one send takes at most %d files and 64 MiB; send them in several messages", maxFiles)
	}
	return nil
}

// check refuses an invalid action, before any work is done.
func (a Action) check() error {
	switch err := CheckFiles(a.Files); {
	case err != nil:
		return err
	case len(a.Text) > maxTextBytes:
		return errors.New("the text is over 256 KiB; shorten it, or send it as a file")
	case len(a.Key) > maxKeyBytes:
		return fmt.Errorf("the idempotencyKey is over %d bytes", maxKeyBytes)
	case a.Target == 0 && slices.Contains([]Verb{React, Edit, Delete, Vote, ClosePoll}, a.Verb):
		return errors.New("the message's id is missing")
	case a.Verb == React && !isEmoji(a.Emoji):
		return errors.New("a reaction is one emoji, such as 👍")
	}
	return a.checkGroup()
}
