package bridgetest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// ResultLimit is the size from which hosts no longer show a result to the model.
const ResultLimit = 24000

// StartPlainMCP runs a bridge for a host that has only the tools.
func (w *World) StartPlainMCP(env Settings) *Bridge {
	w.T.Helper()
	return w.Start(Setup{Env: env, Host: &hostsim.PlainMCP})
}

// EmitAndAwaitCommit has events arrive, and returns their timestamps once all are in the log.
func (w *World) EmitAndAwaitCommit(events ...signalsim.Message) []int64 {
	w.T.Helper()
	timestamps := Each(events, func(m signalsim.Message) int64 { return w.Signal.Emit(m) })
	w.AwaitCommit(timestamps[len(timestamps)-1])
	return timestamps
}

func FromA(texts ...string) []signalsim.Message {
	return Each(texts, func(text string) signalsim.Message { return signalsim.Text(SenderA, text) })
}

func ManyFromA(n int, text string) []signalsim.Message {
	return FromA(slices.Repeat([]string{text}, n)...)
}

// ResultOf waits for a tool that must succeed, with a result that hosts will show.
func ResultOf[T any](b *Bridge, call hostsim.ToolCall) (decoded T) {
	b.T.Helper()
	result := b.successOf(call)
	require.Less(b.T, utf8.RuneCountInString(result.Text()), ResultLimit)
	require.NoError(b.T, result.Decode(&decoded))
	return decoded
}

// A ShownMessage is a message in a tool's result, or in a command's JSON.
type ShownMessage struct {
	ChannelID, MessageID, Time, Author, Text, Rest string
	Tags                                           []string
}

type ShownMessages []ShownMessage

func (s ShownMessages) IDs() []string {
	return Each(s, func(m ShownMessage) string { return m.MessageID })
}

func (s ShownMessages) Texts() []string {
	return Each(s, func(m ShownMessage) string { return m.Text })
}

type HistoryQuery struct {
	ChannelID string `json:"channelId,omitempty"`
	Sender    string `json:"sender,omitempty"`
	Query     string `json:"query,omitempty"`
	Before    string `json:"before,omitempty"`
	After     string `json:"after,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	MessageID string `json:"messageId,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

type HistoryPage struct {
	Messages              ShownMessages
	NextBefore, NextAfter string
}

func (b *Bridge) History(q HistoryQuery) HistoryPage {
	b.T.Helper()
	return ResultOf[HistoryPage](b, b.BeginTool("signal_read_messages", q))
}

func (b *Bridge) SearchIDs(words string) []string {
	b.T.Helper()
	return b.History(HistoryQuery{Query: words}).Messages.IDs()
}

// A WaitArgs is the arguments of signal_wait. The zero value only looks.
type WaitArgs struct {
	Timeout       float64  `json:"timeoutSeconds"`
	Channels      []string `json:"channels,omitempty"`
	AddressedOnly bool     `json:"addressedOnly,omitempty"`
	Ack           string   `json:"ack,omitempty"`
}

type WaitResult struct {
	Settled     int
	Lease, Next string
	Messages    ShownMessages
	More        bool
}

func (b *Bridge) CallWait(request WaitArgs) WaitResult {
	b.T.Helper()
	return ResultOf[WaitResult](b, b.BeginTool("signal_wait", request))
}

// LeaseWaiting leases what is waiting, and returns its ids.
func (b *Bridge) LeaseWaiting() []string {
	b.T.Helper()
	return b.CallWait(WaitArgs{}).Messages.IDs()
}

// BeginWait starts a wait that outlasts the test, and returns once the bridge is at it.
func (b *Bridge) BeginWait(request WaitArgs) hostsim.ToolCall {
	b.T.Helper()
	request.Timeout = TestTimeout.Seconds()
	call := b.BeginTool("signal_wait", request)
	require.NoError(b.T, b.Request(b.Ctx, "ping", struct{}{}, nil))
	return call
}

type AckRequest struct {
	Lease   string `json:"lease"`
	Release bool   `json:"release,omitempty"`
}

type AckResult struct {
	Settled, Released int
	Note              string
}

func (b *Bridge) CallAck(end AckRequest) AckResult {
	b.T.Helper()
	return ResultOf[AckResult](b, b.BeginTool("signal_ack", end))
}

// OnlyReceipted checks which messages have been marked read. Receipts keep their
// order, so it settles one more message and waits for that one's.
func (b *Bridge) OnlyReceipted(want ...int64) {
	b.T.Helper()
	last := b.EmitAndAwaitCommit(signalsim.GroupText(SenderA, GroupTwo, Sentinel))[0]
	b.CallAck(AckRequest{Lease: b.CallWait(WaitArgs{Channels: []string{Group(GroupTwo)}}).Lease})
	want = append(want, last)
	for _, timestamp := range want {
		b.AwaitReceipt(timestamp)
	}
	require.ElementsMatch(b.T, want, b.Receipted())
}

// OfferedTools returns the names of the listed tools, without "signal_".
func (b *Bridge) OfferedTools() []string {
	b.T.Helper()
	tools, err := b.ListTools(b.Ctx)
	require.NoError(b.T, err)
	return Each(tools, func(t hostsim.Tool) string { return strings.TrimPrefix(t.Name, "signal_") })
}

func (b *Bridge) Notified(method string) []hostsim.Frame {
	return slices.DeleteFunc(b.Notifications(), func(f hostsim.Frame) bool { return f.Method != method })
}
