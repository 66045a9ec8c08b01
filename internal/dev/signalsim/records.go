package signalsim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// Kind says what a Sent record is.
type Kind string

// The kinds of Sent record.
const (
	KindMessage     Kind = "message"
	KindEdit        Kind = "edit"
	KindReaction    Kind = "reaction"
	KindDelete      Kind = "delete"
	KindReceipt     Kind = "receipt"
	KindTyping      Kind = "typing"
	KindPoll        Kind = "poll"
	KindVote        Kind = "vote"
	KindClosePoll   Kind = "close-poll"
	KindPin         Kind = "pin"
	KindCreateGroup Kind = "create-group"
	KindUpdateGroup Kind = "update-group"
	KindJoinGroup   Kind = "join-group"
	KindQuitGroup   Kind = "quit-group"
)

// Sent is one thing that really went out to one chat. An attempt that reached nobody is only a [Call].
type Sent struct {
	Kind      Kind
	Account   Person
	Timestamp int64
	To        Person   // in a direct chat; the account itself for Note to Self
	Group     string   // in a group
	Reached   []string // the UUIDs of those who got it
	SyncOnly  bool     // sent to oneself without notifySelf, so the phone stays quiet
	ExpiresIn int      // the chat's timer, in seconds

	Text      string // whole, even when LongText
	LongText  bool   // the body was cut, and the whole text went as an attachment
	Styles    []Style
	Mentions  []Mention
	Quote     *Quote
	Files     []Attachment
	Preview   *Preview
	Sticker   *Sticker
	ViewOnce  bool
	VoiceNote bool

	Target       int64  // the message edited, reacted to, deleted, pinned, voted in or closed; or the story answered
	TargetAuthor Person // for a reaction, a vote, a pin or a story reply
	Emoji        string
	Remove       bool // the reaction is taken back
	Stop         bool // typing ended

	Receipt    ReceiptType
	Timestamps []int64 // the messages that a receipt covers

	Poll      *Poll
	Votes     []int
	VoteCount int

	GroupName      string   // after a change to a group
	Added, Removed []string // UUIDs
	Invited        []string // UUIDs of those who are now pending members
}

// Call is one RPC as it arrived, whatever became of it.
type Call struct {
	Method string
	Params json.RawMessage
}

// Sent returns the records of the given kinds, or all of them, oldest first.
func (d *Daemon) Sent(kinds ...Kind) []Sent {
	return selectRecords(d, &d.sent, func(s Sent) bool { return len(kinds) == 0 || slices.Contains(kinds, s.Kind) })
}

// Calls returns the calls to the given methods, or all of them, oldest first.
func (d *Daemon) Calls(methods ...string) []Call {
	return selectRecords(d, &d.calls, func(c Call) bool { return len(methods) == 0 || slices.Contains(methods, c.Method) })
}

func selectRecords[T any](d *Daemon, log *[]T, match func(T) bool) []T {
	return locked(d, func() []T {
		return slices.DeleteFunc(slices.Clone(*log), func(record T) bool { return !match(record) })
	})
}

// WaitSent returns the first record, past or future, that match accepts. match sees each record once, in order, so it
// may keep a count.
func (d *Daemon) WaitSent(ctx context.Context, match func(Sent) bool) (Sent, error) {
	return waitRecord(ctx, d, &d.sent, match)
}

// WaitCall is WaitSent for calls.
func (d *Daemon) WaitCall(ctx context.Context, match func(Call) bool) (Call, error) {
	return waitRecord(ctx, d, &d.calls, match)
}

func waitRecord[T any](ctx context.Context, d *Daemon, log *[]T, match func(T) bool) (T, error) {
	for seen := 0; ; {
		var fresh []T
		if err := d.await(ctx, func() bool { fresh = (*log)[seen:]; return len(fresh) > 0 }); err != nil {
			var none T
			return none, fmt.Errorf("no match among %d records: %w", seen, err)
		}
		if i := slices.IndexFunc(fresh, match); i >= 0 {
			return fresh[i], nil
		}
		seen += len(fresh)
	}
}
