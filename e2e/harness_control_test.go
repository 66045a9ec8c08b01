package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// supervised has Sender A as the owner, hears A and B, and asks before writing to anybody else.
func supervised(overrides settings) setup {
	env := settings{
		"SIGNAL_ACCOUNT": account.Number, "SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": senderA.Number,
		"SIGNAL_DM_USERS": senderA.Number + "," + senderB.Number,
	}
	maps.Copy(env, overrides)
	return setup{env: env}
}

// inNoteToSelf makes the account its own owner.
var inNoteToSelf = settings{"SIGNAL_OWNER": account.Number, "SIGNAL_DM_USERS": account.Number + "," + senderA.Number}

// interruptions end a bridge in the middle of something.
var interruptions = map[string]func(*bridge){"restart": (*bridge).stop, "kill": (*bridge).kill}

// told waits for a message to somebody that holds a text.
func (w *world) told(person signalsim.Person, text string) signalsim.Sent {
	w.t.Helper()
	sent, err := w.signal.WaitSent(w.ctx, func(s signalsim.Sent) bool { return s.To.UUID == person.UUID && strings.Contains(s.Text, text) })
	require.NoError(w.t, err, "waiting for %q among %q", text, w.sentTexts())
	return sent
}

// writtenTo lists the texts of the messages that somebody has been sent.
func (w *world) writtenTo(person signalsim.Person) []string {
	theirs := slices.DeleteFunc(w.signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) bool { return s.To.UUID != person.UUID })
	return each(theirs, func(s signalsim.Sent) string { return s.Text })
}

// quoting is a reply to something that the account sent.
func quoting(sent signalsim.Sent, from signalsim.Person, text string) signalsim.Message {
	quote := &signalsim.Quote{Author: account, Timestamp: sent.Timestamp, Text: sent.Text}
	return signalsim.Message{From: from, Group: sent.Group, Text: text, Quote: quote}
}

// reacting is a reaction to something that the account sent.
func reacting(sent signalsim.Sent, from signalsim.Person, emoji string) signalsim.Message {
	return signalsim.Message{From: from, Group: sent.Group, Reaction: &signalsim.Reaction{Emoji: emoji, Author: account, Timestamp: sent.Timestamp}}
}

func echoOf(sent signalsim.Sent) signalsim.Message {
	return signalsim.Message{From: account, Text: sent.Text, Timestamp: sent.Timestamp}
}

type approvalCard struct {
	signalsim.Sent
	code string
}

var cardHeading = regexp.MustCompile(`^🔐 Approval request (\w+)\n`)

// cardAbout waits for an owner's card that holds a text.
func (w *world) cardAbout(owner signalsim.Person, text string) approvalCard {
	w.t.Helper()
	sent := w.awaitSent(func(s signalsim.Sent) bool {
		return s.To.UUID == owner.UUID && cardHeading.MatchString(s.Text) && strings.Contains(s.Text, text)
	})
	return approvalCard{sent, cardHeading.FindStringSubmatch(sent.Text)[1]}
}

func (w *world) cardCount() int {
	return len(slices.DeleteFunc(w.sentTexts(), func(text string) bool { return !cardHeading.MatchString(text) }))
}

func toStranger(text string) letter { return letter{Recipient: senderC.UUID, Message: text} }

// propose tries to write to Sender C, and returns Sender A's card.
func (b *bridge) propose(text string) approvalCard {
	b.t.Helper()
	require.Equal(b.t, "pending", b.post(toStranger(text)).Status)
	return b.cardAbout(senderA, text)
}

// ownerSays has Sender A write to the account.
func (w *world) ownerSays(text string) int64 { return w.signal.Emit(signalsim.Text(senderA, text)) }

// An inquiry is the arguments of signal_ask. Without a timeout, it only looks.
type inquiry struct {
	Recipient   string   `json:"recipient,omitempty"`
	Question    string   `json:"question"`
	Options     []string `json:"options,omitempty"`
	Timeout     float64  `json:"timeoutSeconds"`
	RemindEvery float64  `json:"remindEverySeconds,omitempty"`
}

type optionTally struct {
	Option string
	Votes  int
	Voters []string
}

type inquiryResult struct {
	Status, ChannelID, QuestionID, Answer, MessageID, Note string
	By                                                     struct{ UUID, Name string }
	Tally                                                  []optionTally
}

func (b *bridge) inquire(q inquiry) inquiryResult {
	b.t.Helper()
	return b.answerOf(b.BeginTool("signal_ask", q))
}

func (b *bridge) answerOf(call hostsim.ToolCall) inquiryResult {
	b.t.Helper()
	return resultOf[inquiryResult](b, call)
}

// waitOn begins a call that waits for as long as the test does.
func (b *bridge) waitOn(q inquiry) hostsim.ToolCall {
	q.Timeout = patience.Seconds()
	return b.BeginTool("signal_ask", q)
}

// pose is waitOn, and returns the question too once it has gone out.
func (b *bridge) pose(q inquiry) (hostsim.ToolCall, signalsim.Sent) {
	b.t.Helper()
	call := b.waitOn(q)
	return call, b.awaitSent(func(s signalsim.Sent) bool {
		return strings.HasPrefix(s.Text, q.Question) || (s.Poll != nil && s.Poll.Question == q.Question)
	})
}
