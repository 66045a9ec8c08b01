package signalsim

// Event is something that arrives from Signal: a [Message], [Receipt], [Typing] or [Exception].
type Event interface {
	origin() (sender Person, timestamp int64)
	// fill adds the content to an envelope. It runs under the daemon's lock.
	fill(b builder, event *wireEvent)
}

// Message is a data message: text, or any of the things that travel in its place.
//
// When From is the receiving account, it arrives as a sync message from the owner's phone: to Group, to To, or, with
// neither, to Note to Self.
type Message struct {
	From      Person
	Group     string // a group id; empty for a direct chat
	To        Person
	Timestamp int64 // zero takes the clock
	EditOf    int64 // the timestamp of the message that this one replaces

	Text        string // above 2,000 bytes it gains a text/x-signal-plain attachment, unless it has one
	Mentions    []Mention
	Styles      []Style
	Quote       *Quote
	Attachments []Attachment
	Previews    []Preview
	ViewOnce    bool
	ExpiresIn   int  // seconds; zero takes the chat's timer
	TimerUpdate bool // announces ExpiresIn as the chat's new timer
	GroupUpdate bool

	Reaction    *Reaction
	Delete      int64 // the timestamp of the sender's own message
	AdminDelete *Ref
	Pin         *Ref // pinned for ever
	Unpin       *Ref
	Sticker     *Sticker
	StoryReply  *Ref
	Poll        *Poll
	Vote        *Vote
	ClosePoll   int64 // the timestamp of the sender's own poll
}

// Ref names a message.
type Ref struct {
	Author    Person
	Timestamp int64
}

// Mention covers a range of UTF-16 code units, by convention one U+FFFC.
type Mention struct {
	Person        Person
	Start, Length int
}

// Style is BOLD, ITALIC, SPOILER, STRIKETHROUGH, MONOSPACE or NONE over a range of UTF-16 code units.
type Style struct {
	Style  string `json:"style"`
	Start  int    `json:"start"`
	Length int    `json:"length"`
}

// Quote is the message replied to, as the replier's phone describes it.
type Quote struct {
	Author    Person
	Timestamp int64
	Text      string
	Mentions  []Mention
	Styles    []Style
	Files     []QuotedFile
}

// QuotedFile describes an attachment of a quoted message.
type QuotedFile struct {
	ContentType string
	Filename    string
	Thumbnail   *Attachment
}

// Attachment is a file, coming in or going out.
type Attachment struct {
	ContentType   string
	Filename      string
	Data          []byte // nil is a failed download: an entry without a file
	ID            string // empty makes one up; one that isn't a plain file name gets no file
	Size          int    // zero means len(Data)
	Width, Height int
	Caption       string
}

// Preview is a link preview.
type Preview struct {
	URL, Title, Description string
	Image                   *Attachment
}

// Reaction is an emoji on the message that Author sent at Timestamp.
type Reaction struct {
	Emoji     string
	Author    Person
	Timestamp int64
	Remove    bool
}

// Sticker names a sticker in a pack.
type Sticker struct {
	PackID string `json:"packId"`
	ID     int    `json:"stickerId"`
}

// Poll is a new poll.
type Poll struct {
	Question      string   `json:"question"`
	AllowMultiple bool     `json:"allowMultiple"`
	Options       []string `json:"options"`
}

// Vote is a vote in the poll that Author sent at Timestamp.
type Vote struct {
	Author    Person
	Timestamp int64
	Options   []int
	Count     int // the voter's sequence number, not a tally
}

// ReceiptType says how far a message got.
type ReceiptType string

// The receipt types.
const (
	Delivered ReceiptType = "delivery"
	Read      ReceiptType = "read"
	Viewed    ReceiptType = "viewed"
)

// Receipt reports on messages that the account sent.
type Receipt struct {
	From       Person
	Type       ReceiptType
	Timestamps []int64
	Timestamp  int64 // zero takes the clock
}

// Typing is a typing indicator.
type Typing struct {
	From      Person
	Group     string
	Stop      bool
	Timestamp int64 // zero takes the clock
}

// Exception is an envelope that the daemon couldn't open. From may be zero.
type Exception struct {
	From      Person
	Type      string // a Java class name
	Message   string
	Timestamp int64 // zero takes the clock
}

// Text is a direct message.
func Text(from Person, text string) Message { return Message{From: from, Text: text} }

// GroupText is a message in a group.
func GroupText(from Person, group Group, text string) Message {
	return Message{From: from, Group: group.ID, Text: text}
}

// NoteToSelf is what the owner of the ready-made account writes to themselves on the phone.
func NoteToSelf(text string) Message { return Message{From: Account, Text: text} }

// UntrustedIdentity is what arrives in place of a message after from's safety number changed.
func UntrustedIdentity(from Person) Exception {
	return Exception{From: from, Type: "UntrustedIdentityException", Message: "Untrusted identity: " + from.UUID}
}

// Undecryptable is what arrives in place of a message that its session can't open, on a daemon of any version.
func Undecryptable(from Person) Exception {
	return Exception{
		From: from, Type: "ProtocolInvalidMessageException",
		Message: "org.signal.libsignal.protocol.InvalidMessageException: invalid Whisper message: decryption failed",
	}
}

func (m Message) origin() (Person, int64)   { return m.From, m.Timestamp }
func (r Receipt) origin() (Person, int64)   { return r.From, r.Timestamp }
func (t Typing) origin() (Person, int64)    { return t.From, t.Timestamp }
func (e Exception) origin() (Person, int64) { return e.From, e.Timestamp }
