package bridgetest

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// StartInGroup runs a bridge that hears Senders A and B in Group One, and not Sender C.
func (w *World) StartInGroup() *Bridge {
	w.T.Helper()
	b := w.Start(Supervised(nil))
	b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello"))
	return b
}

func VoteOn(poll signalsim.Sent, from signalsim.Person, options ...int) signalsim.Message {
	return signalsim.Message{From: from, Group: poll.Group, Vote: &signalsim.Vote{Author: Account, Timestamp: poll.Timestamp, Options: options, Count: 1}}
}

var (
	DeployQuestion = AskRequest{Question: "Deploy?"}
	LunchQuestion  = AskRequest{Question: "Lunch?", Options: []string{"Soup", "Green salad", "🍕"}}
)

func (q AskRequest) To(recipient string) AskRequest {
	q.Recipient = recipient
	return q
}

// Supervised has Sender A as the owner, hears A and B, and asks before writing to anybody else.
func Supervised(overrides Settings) Setup {
	env := Settings{
		"SIGNAL_ACCOUNT": Account.Number, "SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": SenderA.Number,
		"SIGNAL_DM_USERS": SenderA.Number + "," + SenderB.Number,
	}
	maps.Copy(env, overrides)
	return Setup{Env: env}
}

// InNoteToSelf makes the account its own owner.
var InNoteToSelf = Settings{"SIGNAL_OWNER": Account.Number, "SIGNAL_DM_USERS": Account.Number + "," + SenderA.Number}

// Interruptions end a bridge in the middle of something.
var Interruptions = map[string]func(*Bridge){"restart": (*Bridge).Stop, "kill": (*Bridge).Kill}

// AwaitTextTo waits for a message to somebody that holds a text.
func (w *World) AwaitTextTo(person signalsim.Person, text string) signalsim.Sent {
	w.T.Helper()
	sent, err := w.Signal.WaitSent(w.Ctx, func(s signalsim.Sent) bool { return s.To.UUID == person.UUID && strings.Contains(s.Text, text) })
	require.NoError(w.T, err, "waiting for %q among %q", text, w.SentTexts())
	return sent
}

// WrittenTo lists the texts of the messages that somebody has been sent.
func (w *World) WrittenTo(person signalsim.Person) []string {
	theirs := slices.DeleteFunc(w.Signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) bool { return s.To.UUID != person.UUID })
	return Each(theirs, func(s signalsim.Sent) string { return s.Text })
}

// Quoting is a reply to something that the account sent.
func Quoting(sent signalsim.Sent, from signalsim.Person, text string) signalsim.Message {
	quote := &signalsim.Quote{Author: Account, Timestamp: sent.Timestamp, Text: sent.Text}
	return signalsim.Message{From: from, Group: sent.Group, Text: text, Quote: quote}
}

// Reacting is a reaction to something that the account sent.
func Reacting(sent signalsim.Sent, from signalsim.Person, emoji string) signalsim.Message {
	return signalsim.Message{From: from, Group: sent.Group, Reaction: &signalsim.Reaction{Emoji: emoji, Author: Account, Timestamp: sent.Timestamp}}
}

func EchoOf(sent signalsim.Sent) signalsim.Message {
	return signalsim.Message{From: Account, Text: sent.Text, Timestamp: sent.Timestamp}
}

type ApprovalCard struct {
	signalsim.Sent
	Code string
}

var CardHeading = regexp.MustCompile(`^🔐 Approval request (\w+)\n`)

// CardAbout waits for an owner's card that holds a text.
func (w *World) CardAbout(owner signalsim.Person, text string) ApprovalCard {
	w.T.Helper()
	sent := w.AwaitSent(func(s signalsim.Sent) bool {
		return s.To.UUID == owner.UUID && CardHeading.MatchString(s.Text) && strings.Contains(s.Text, text)
	})
	return ApprovalCard{sent, CardHeading.FindStringSubmatch(sent.Text)[1]}
}

func (w *World) CardCount() int {
	return len(slices.DeleteFunc(w.SentTexts(), func(text string) bool { return !CardHeading.MatchString(text) }))
}

func ToStranger(text string) SendRequest { return SendRequest{Recipient: SenderC.UUID, Message: text} }

// Propose tries to write to Sender C, and returns Sender A's card.
func (b *Bridge) Propose(text string) ApprovalCard {
	b.T.Helper()
	require.Equal(b.T, "pending", b.SendWith(ToStranger(text)).Status)
	return b.CardAbout(SenderA, text)
}

// OwnerSays has Sender A write to the account.
func (w *World) OwnerSays(text string) int64 { return w.Signal.Emit(signalsim.Text(SenderA, text)) }

// An AskRequest is the arguments of signal_ask. Without a timeout, it only looks.
type AskRequest struct {
	Recipient   string   `json:"recipient,omitempty"`
	Question    string   `json:"question"`
	Options     []string `json:"options,omitempty"`
	Timeout     float64  `json:"timeoutSeconds"`
	RemindEvery float64  `json:"remindEverySeconds,omitempty"`
}

type OptionTally struct {
	Option string
	Votes  int
	Voters []string
}

type AskResult struct {
	Status, ChannelID, QuestionID, Answer, MessageID, Note string
	By                                                     struct{ UUID, Name string }
	Tally                                                  []OptionTally
}

func (b *Bridge) CallAsk(q AskRequest) AskResult {
	b.T.Helper()
	defer b.Tick()
	return b.AnswerOf(b.BeginTool("signal_ask", q))
}

func (b *Bridge) AnswerOf(call hostsim.ToolCall) AskResult {
	b.T.Helper()
	return ResultOf[AskResult](b, call)
}

// BeginAsk begins a call that waits for as long as the test does.
func (b *Bridge) BeginAsk(q AskRequest) hostsim.ToolCall {
	q.Timeout = TestTimeout.Seconds()
	return b.BeginTool("signal_ask", q)
}

// BeginAskAndAwait is BeginAsk, and returns the question too once it has gone out.
func (b *Bridge) BeginAskAndAwait(q AskRequest) (hostsim.ToolCall, signalsim.Sent) {
	b.T.Helper()
	defer b.Tick()
	call := b.BeginAsk(q)
	return call, b.AwaitSent(func(s signalsim.Sent) bool {
		return strings.HasPrefix(s.Text, q.Question) || (s.Poll != nil && s.Poll.Question == q.Question)
	})
}

func (w *World) StartClaude() *Bridge {
	w.T.Helper()
	return w.StartPlainMCP(Supervised(ClaudeChannel).Env)
}

// Prompt has Claude Code ask for a permission.
func (b *Bridge) Prompt(request, input string) {
	b.T.Helper()
	require.NoError(b.T, b.Notify("notifications/claude/channel/permission_request", map[string]string{
		"request_id": request, "tool_name": "Bash", "description": "Run it", "input_preview": input,
	}))
}

// PermissionDecisions returns each as a request's id and its behaviour, once there are n.
func (b *Bridge) PermissionDecisions(n int) []string {
	b.T.Helper()
	const method = "notifications/claude/channel/permission"
	b.Until("a verdict", func() bool { return len(b.Notified(method)) >= n })
	return Each(b.Notified(method), func(frame hostsim.Frame) string {
		var params map[string]string
		require.NoError(b.T, json.Unmarshal(frame.Params, &params))
		return params["request_id"] + " " + params["behavior"]
	})
}
