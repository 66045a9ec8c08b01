package channels

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"signal-mcpl/markdown"
)

// A Timestamp is Signal's time of sending, in Unix milliseconds. Written in
// decimal, it is a message's id.
type Timestamp int64

// Signal's range: the daemon refuses less, and RFC 3339 can't write more.
const (
	minTimestamp Timestamp = 1 << 31
	maxTimestamp Timestamp = 253402300799999
)

// ParseTimestamp reads a message id. It fails for anything but a number that can be a time in milliseconds.
func ParseTimestamp(s string) (Timestamp, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 64)
	if t := Timestamp(n); err == nil && t >= minTimestamp && t <= maxTimestamp {
		return t, nil
	}
	return 0, fmt.Errorf("%q is not a message id: use the number in the message's [id …] line", OneLine(s, 40))
}

func (t Timestamp) String() string { return strconv.FormatInt(int64(t), 10) }

// Time returns t in UTC. Senders choose their timestamps, so it is clamped to
// what can be formatted.
func (t Timestamp) Time() time.Time { return time.UnixMilli(int64(min(max(t, 0), maxTimestamp))).UTC() }

// A Kind says what happened.
type Kind string

// The kinds of [Message]. Those from KindReaction to KindPin have a Target.
const (
	KindMessage      Kind = "message"
	KindReaction     Kind = "reaction"
	KindEdit         Kind = "edit"
	KindDelete       Kind = "delete"
	KindVote         Kind = "vote"
	KindPollEnd      Kind = "poll-end"
	KindPin          Kind = "pin"
	KindCall         Kind = "call"
	KindSafetyNumber Kind = "safety-number"
	// KindTimer is a change of the chat's disappearing-message time.
	KindTimer Kind = "timer"
	KindStory Kind = "story"
	// KindReminder is the agent's own, from a schedule. Its text is in Body.
	KindReminder Kind = "reminder"
)

// An Origin says which side of the account a message came from.
type Origin int

// The origins of a [Message].
const (
	FromOthers Origin = iota
	FromPhone         // another device of the account
	FromAgent         // sent through the bridge
)

// A Ref points to a message in the same chat.
type Ref struct {
	Author    UUID      `json:"author,omitempty"`
	Timestamp Timestamp `json:"timestamp"`
}

// A Message is one thing that happened in a chat. Channel, Author and Timestamp
// identify it.
type Message struct {
	Kind      Kind
	Channel   ID
	Author    UUID
	Timestamp Timestamp
	Origin    Origin
	Target    Ref
	// ExpiresIn is the disappearing-message time in seconds; zero is never.
	ExpiresIn int
	Content
}

// Subject returns the message under whose id m reaches a host: the one that it
// changes, or else m itself.
func (m Message) Subject() Ref {
	if m.Kind == KindEdit || m.Kind == KindDelete {
		return m.Target
	}
	return Ref{m.Author, m.Timestamp}
}

// Key is the same for a message, its edits and its deletion.
func (m Message) Key() string {
	subject := m.Subject()
	return string(m.Channel) + ":" + string(subject.Author) + ":" + subject.Timestamp.String()
}

// EventID is unique to m, and the same however often m is delivered.
func (m Message) EventID() string {
	id := m.Key() + ":" + string(m.Kind)
	if m.Kind != KindMessage {
		id += ":" + m.Timestamp.String()
	}
	return id
}

// Content is the part of a message that is erased when Signal forgets it. Its
// JSON form is stored, so fields can be added but not renamed.
type Content struct {
	Body markdown.Text `json:"body,omitzero"`
	// LongText holds the whole text when Body may be only its beginning.
	LongText    *Attachment  `json:"longText,omitempty"`
	Quote       *Quote       `json:"quote,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Links       []Link       `json:"links,omitempty"`
	Contacts    []Card       `json:"contacts,omitempty"`
	Poll        *Poll        `json:"poll,omitempty"`
	Story       *Ref         `json:"story,omitempty"`
	Emoji       string       `json:"emoji,omitempty"`
	// Choices are a vote's indexes into its poll's options.
	Choices     []int  `json:"choices,omitempty"`
	Sticker     bool   `json:"sticker,omitempty"`
	Payment     bool   `json:"payment,omitempty"`
	ViewOnce    bool   `json:"viewOnce,omitempty"`
	Video       bool   `json:"video,omitempty"`
	PaymentNote string `json:"paymentNote,omitempty"`
	// Timer is the time that a [KindTimer] sets, in seconds.
	Timer int `json:"timer,omitempty"`
	// Removed takes a reaction or a pin back.
	Removed bool `json:"removed,omitempty"`
	ByAdmin bool `json:"byAdmin,omitempty"`
	// Answer is set if it answers a question of the agent's.
	Answer bool `json:"answer,omitempty"`
	// Revision is the timestamp of the latest edit; zero if there was none.
	Revision Timestamp `json:"revision,omitempty"`
	// Addressing is how the message was addressed on arrival. An edit can't
	// take that away.
	Addressing []Tag `json:"addressing,omitempty"`
	// AddressedBy is the timestamp of the edit that first addressed the account, if it took one.
	AddressedBy Timestamp `json:"addressedBy,omitempty"`
	// Quiet is set if it came when it could wake nobody. It never will.
	Quiet bool `json:"quiet,omitempty"`
	// Guest is set if the chat's person was heard only as a guest.
	Guest bool `json:"guest,omitempty"`
}

// A Quote is the message that another one replies to.
type Quote struct {
	Ref
	Body markdown.Text `json:"body,omitzero"`
	// File names the quoted message's first attachment.
	File string `json:"file,omitempty"`
	// Thumbnail is the reply's own small copy of a quoted picture that the log doesn't have.
	Thumbnail *Attachment `json:"thumbnail,omitempty"`
	// Fetchable is set when the log has the quoted message, with a file.
	Fetchable bool `json:"-"`
	// Transcript has the words of the quoted message's recording, if they are known.
	Transcript string `json:"-"`
	// Gone is set when the quoted message was deleted or has expired.
	Gone bool `json:"-"`
	// ByAgent is set when the quoted message is known to have been sent through the bridge.
	ByAgent bool `json:"-"`
}

// An Attachment is a file that the daemon keeps.
type Attachment struct {
	// ID is the daemon's name for the file. The sender has a say in it.
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	MIME    string `json:"mime,omitempty"`
	Size    int64  `json:"size,omitempty"`
	Caption string `json:"caption,omitempty"`
	// Sticker is set for a sticker's picture, whose ID is "<pack>:<number>".
	Sticker bool `json:"sticker,omitempty"`
	// Text is nil until the file has been examined for words.
	Text *FileText `json:"text,omitempty"`
	// Shown is set when the image goes to the agent beside the text.
	Shown bool `json:"-"`
	// Remark says how the image was changed, or why it isn't shown.
	Remark string `json:"-"`
}

// IsImage reports whether the file's type is that of a picture, of any format.
func (a Attachment) IsImage() bool { return strings.HasPrefix(a.MIME, "image/") }

// Label is the file's name, or else its id, or "attachment".
func (a Attachment) Label() string {
	return cmp.Or(OneLine(a.Name, maxFileName), OneLine(a.ID, maxFileName), "attachment")
}

// A Link is a link preview.
type Link struct {
	URL         string `json:"url"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	HasImage    bool   `json:"hasImage,omitempty"`
}

// A Card is a shared contact.
type Card struct {
	Name     string   `json:"name,omitempty"`
	Details  []string `json:"details,omitempty"`
	HasPhoto bool     `json:"hasPhoto,omitempty"`
}
