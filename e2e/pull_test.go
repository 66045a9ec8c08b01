package e2e

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// resultLimit is the size from which hosts no longer show a result to the model.
const resultLimit = 24000

// startPulling runs a bridge for a host that has only the tools.
func (w *world) startPulling(env settings) *bridge {
	w.t.Helper()
	return w.start(setup{env: env, host: &hostsim.PlainMCP})
}

// logged has events arrive, and returns their timestamps once all are in the log.
func (w *world) logged(events ...signalsim.Message) []int64 {
	w.t.Helper()
	timestamps := each(events, func(m signalsim.Message) int64 { return w.signal.Emit(m) })
	w.awaitCommit(timestamps[len(timestamps)-1])
	return timestamps
}

func fromA(texts ...string) []signalsim.Message {
	return each(texts, func(text string) signalsim.Message { return signalsim.Text(senderA, text) })
}

func manyFromA(n int, text string) []signalsim.Message {
	return fromA(slices.Repeat([]string{text}, n)...)
}

// resultOf waits for a tool that must succeed, with a result that hosts will show.
func resultOf[T any](b *bridge, call hostsim.ToolCall) (decoded T) {
	b.t.Helper()
	result, err := call.Result(b.ctx)
	require.NoError(b.t, err)
	require.False(b.t, result.IsError, result.Text())
	require.Less(b.t, utf8.RuneCountInString(result.Text()), resultLimit)
	require.NoError(b.t, result.Decode(&decoded))
	return decoded
}

// A shownMessage is a message in a tool's result, or in a command's JSON.
type shownMessage struct {
	ChannelID, MessageID, Time, Author, Text, Rest string
	Tags                                           []string
}

type shownMessages []shownMessage

func (s shownMessages) ids() []string {
	return each(s, func(m shownMessage) string { return m.MessageID })
}

func (s shownMessages) texts() []string {
	return each(s, func(m shownMessage) string { return m.Text })
}

type historyQuery struct {
	ChannelID string `json:"channelId,omitempty"`
	Sender    string `json:"sender,omitempty"`
	Query     string `json:"query,omitempty"`
	Before    string `json:"before,omitempty"`
	After     string `json:"after,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	MessageID string `json:"messageId,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

type historyPage struct {
	Messages              shownMessages
	NextBefore, NextAfter string
}

func (b *bridge) history(q historyQuery) historyPage {
	b.t.Helper()
	return resultOf[historyPage](b, b.BeginTool("signal_read_messages", q))
}

func (b *bridge) found(words string) []string {
	b.t.Helper()
	return b.history(historyQuery{Query: words}).Messages.ids()
}

// A pullRequest is the arguments of signal_wait. The zero value only looks.
type pullRequest struct {
	Timeout       float64  `json:"timeoutSeconds"`
	Channels      []string `json:"channels,omitempty"`
	AddressedOnly bool     `json:"addressedOnly,omitempty"`
	Ack           string   `json:"ack,omitempty"`
}

type pulled struct {
	Settled     int
	Lease, Next string
	Messages    shownMessages
	More        bool
}

func (b *bridge) pull(request pullRequest) pulled {
	b.t.Helper()
	return resultOf[pulled](b, b.BeginTool("signal_wait", request))
}

// peek leases what is waiting, and returns its ids.
func (b *bridge) peek() []string {
	b.t.Helper()
	return b.pull(pullRequest{}).Messages.ids()
}

// beginPull starts a wait that outlasts the test, and returns once the bridge is at it.
func (b *bridge) beginPull(request pullRequest) hostsim.ToolCall {
	b.t.Helper()
	request.Timeout = patience.Seconds()
	call := b.BeginTool("signal_wait", request)
	require.NoError(b.t, b.Request(b.ctx, "ping", struct{}{}, nil))
	return call
}

type leaseEnd struct {
	Lease   string `json:"lease"`
	Release bool   `json:"release,omitempty"`
}

type leaseEnded struct {
	Settled, Released int
	Note              string
}

func (b *bridge) endLease(end leaseEnd) leaseEnded {
	b.t.Helper()
	return resultOf[leaseEnded](b, b.BeginTool("signal_ack", end))
}

// onlyReceipted checks which messages have been marked read. Receipts keep their
// order, so it settles one more message and waits for that one's.
func (b *bridge) onlyReceipted(want ...int64) {
	b.t.Helper()
	last := b.logged(signalsim.GroupText(senderA, groupTwo, sentinel))[0]
	b.endLease(leaseEnd{Lease: b.pull(pullRequest{Channels: []string{group(groupTwo)}}).Lease})
	want = append(want, last)
	for _, timestamp := range want {
		b.awaitReceipt(timestamp)
	}
	require.ElementsMatch(b.t, want, b.receipted())
}

// offeredTools returns the names of the listed tools, without "signal_".
func (b *bridge) offeredTools() []string {
	b.t.Helper()
	tools, err := b.ListTools(b.ctx)
	require.NoError(b.t, err)
	return each(tools, func(t hostsim.Tool) string { return strings.TrimPrefix(t.Name, "signal_") })
}

func (b *bridge) notified(method string) []hostsim.Frame {
	return slices.DeleteFunc(b.Notifications(), func(f hostsim.Frame) bool { return f.Method != method })
}
