package bridgetest

import (
	"encoding/base64"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// EditRequest is the arguments of signal_edit and signal_delete.
type EditRequest struct {
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
	Message   string `json:"message,omitempty"`
}

func (b *Bridge) EditSent(own SendResult, message string) SendResult {
	b.T.Helper()
	return b.ReportOf(b.BeginTool("signal_edit", EditRequest{own.ChannelID, own.MessageID, message})).SendResult
}

func (b *Bridge) DeleteSent(own SendResult) SendResult {
	b.T.Helper()
	return b.ReportOf(b.BeginTool("signal_delete", EditRequest{ChannelID: own.ChannelID, MessageID: own.MessageID})).SendResult
}

type GroupChange struct {
	Action    string   `json:"action"`
	ChannelID string   `json:"channelId,omitempty"`
	Name      string   `json:"name,omitempty"`
	Members   []string `json:"members,omitempty"`
	Link      string   `json:"link,omitempty"`
}

// MentionOf is a group message that starts with a person picked from the @ menu.
func MentionOf(from, picked signalsim.Person, rest string) signalsim.Message {
	m := signalsim.GroupText(from, GroupOne, "\uFFFC"+rest)
	m.Mentions = []signalsim.Mention{{Person: picked, Length: 1}}
	return m
}

func WithHiddenNumber(person signalsim.Person) signalsim.Person {
	person.NumberHidden = true
	return person
}

var KeyedSend = SendRequest{Recipient: SenderA.UUID, Message: "only once", Key: "reminder-1"}

// HoldAfterSending makes the daemon take the next send and not answer it.
func (b *Bridge) HoldAfterSending(l SendRequest) (hostsim.ToolCall, *signalsim.Injection) {
	b.T.Helper()
	hung := b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	call := b.BeginTool("signal_send", l)
	require.NoError(b.T, hung.Wait(b.Ctx))
	return call, hung
}

func DataURI(header string, data []byte) string {
	return "data:" + header + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// NumberedFiles returns n attachments, whose contents count from 0.
func NumberedFiles(n int) []string {
	files := make([]string, n)
	for i := range files {
		files[i] = DataURI("image/png", []byte(strconv.Itoa(i)))
	}
	return files
}

func RateLimit(seconds, times int) signalsim.Failure {
	return signalsim.Failure{Type: signalsim.RateLimitFailure, Method: "send", RetryAfterSeconds: seconds, Times: times}
}

type PollRequest struct {
	Action    string   `json:"action"`
	ChannelID string   `json:"channelId"`
	MessageID string   `json:"messageId,omitempty"`
	Question  string   `json:"question,omitempty"`
	Options   []string `json:"options,omitempty"`
	Multiple  bool     `json:"multiple,omitempty"`
}

func VoteIn(poll string, options ...string) PollRequest {
	return PollRequest{Action: "vote", ChannelID: Group(GroupOne), MessageID: poll, Options: options}
}

func (b *Bridge) CallPoll(request PollRequest) SendReport {
	b.T.Helper()
	return b.ReportOf(b.BeginTool("signal_poll", request))
}

func PollOfA(multiple bool, options ...string) signalsim.Message {
	return signalsim.Message{From: SenderA, Group: GroupOne.ID, Poll: &signalsim.Poll{Question: "When?", Options: options, AllowMultiple: multiple}}
}

type MultiSendRequest struct {
	Recipients []string `json:"recipients"`
	Message    string   `json:"message"`
	Key        string   `json:"idempotencyKey,omitempty"`
}

type RecipientResult struct {
	Recipient string
	SendReport
}

type MultiSendResult struct {
	Results []RecipientResult
	Retry   []string
}

func (r MultiSendResult) Statuses() []string {
	return Each(r.Results, func(r RecipientResult) string { return r.Status })
}

// ChatsWrittenTo has a UUID or a group's id for each message that has gone out.
func (w *World) ChatsWrittenTo() []string {
	return Each(w.Signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) string { return s.To.UUID + s.Group })
}

type SendArgs struct {
	Recipient string `json:"recipient,omitempty"`
	Message   string `json:"message"`
}

type SendResult struct {
	Status    string `json:"status"`
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
}

func (b *Bridge) Send(recipient, message string) (result SendResult) {
	b.T.Helper()
	require.NoError(b.T, b.Call("signal_send", SendArgs{recipient, message}).Decode(&result))
	return result
}

// SendRequest has all of signal_send's arguments.
type SendRequest struct {
	Recipient   string   `json:"recipient"`
	Message     string   `json:"message,omitempty"`
	ReplyTo     string   `json:"replyTo,omitempty"`
	Attachments []string `json:"attachments,omitempty"`
	Key         string   `json:"idempotencyKey,omitempty"`
}

// SendReport is the whole of a sending tool's result.
type SendReport struct {
	SendResult
	Parts, Missed     []string
	OtherParts        []string
	Reason            string
	RetryAfterSeconds int
	Repeat            bool
}

func (b *Bridge) SendWith(l SendRequest) SendReport {
	b.T.Helper()
	return b.ReportOf(b.BeginTool("signal_send", l))
}

// ReportOf waits for a sending tool that must succeed.
func (b *Bridge) ReportOf(call hostsim.ToolCall) (report SendReport) {
	b.T.Helper()
	require.NoError(b.T, b.successOf(call).Decode(&report))
	return report
}

// FailureOf waits for a tool that must fail, and returns what the model is told.
func (b *Bridge) FailureOf(call hostsim.ToolCall) string {
	b.T.Helper()
	result, err := call.Result(b.Ctx)
	require.NoError(b.T, err)
	require.True(b.T, result.IsError, result.Text())
	require.NotEmpty(b.T, result.Text())
	return result.Text()
}

// SentTexts lists the texts of the messages that have gone out.
func (w *World) SentTexts() []string {
	return Each(w.Signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) string { return s.Text })
}

// LastSent returns the latest thing of a kind that has gone out.
func (w *World) LastSent(kind signalsim.Kind) signalsim.Sent {
	w.T.Helper()
	sent := w.Signal.Sent(kind)
	require.NotEmpty(w.T, sent)
	return sent[len(sent)-1]
}

type MemberCounts struct{ Sent, Delivered, Read, Missed int }

type LoggedSend struct {
	ChannelID, Action, Status, MessageID, Reason string
	Time, ScheduledFor                           time.Time
	Members                                      MemberCounts
	Late                                         bool
}

type LoggedSends []LoggedSend

func (l LoggedSends) Statuses() []string {
	return Each(l, func(s LoggedSend) string { return s.Status })
}

func (b *Bridge) SentLog(channelID string) LoggedSends {
	b.T.Helper()
	return ResultOf[struct{ Sends LoggedSends }](b, b.BeginTool("signal_sent_log", HistoryQuery{ChannelID: channelID})).Sends
}

func (w *World) TimestampIn(messageID string) int64 {
	w.T.Helper()
	timestamp, err := strconv.ParseInt(messageID, 10, 64)
	require.NoError(w.T, err)
	return timestamp
}

// SendTyping sends typing notifications, then one to Group Two, and returns what went
// out before that.
func (b *Bridge) SendTyping(channelID string, ops ...string) []signalsim.Sent {
	b.T.Helper()
	before := len(b.Signal.Sent(signalsim.KindTyping))
	for _, op := range ops {
		require.NoError(b.T, b.Typing(channelID, op))
		time.Sleep(100 * time.Millisecond) // or the next would replace it
	}
	require.NoError(b.T, b.Typing(Group(GroupTwo), "start"))
	var sent []signalsim.Sent
	b.Eventually("the last typing indicator", func() bool {
		sent = b.Signal.Sent(signalsim.KindTyping)[before:]
		return len(sent) > 0 && sent[len(sent)-1].Group == GroupTwo.ID
	})
	return sent[:len(sent)-1]
}

// StartTyping returns a bridge that has heard Sender A, directly and in Group Two.
func StartTyping(t *testing.T, s Setup) *Bridge {
	t.Helper()
	b := NewWorld(t).Start(s)
	b.Hear(signalsim.Text(SenderA, "hello"))
	b.Hear(signalsim.GroupText(SenderA, GroupTwo, "hello"))
	return b
}
