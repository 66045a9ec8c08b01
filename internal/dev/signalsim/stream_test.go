package signalsim

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeepAliveHasNoBlankLine(t *testing.T) {
	client := subscribe(t, start(t, Options{KeepAlive: time.Millisecond, HeaderDelay: time.Millisecond}), "")
	got := make([]byte, 4)
	_, err := io.ReadFull(client.body, got)
	require.NoError(t, err)
	assert.Equal(t, ":\n:\n", string(got))
}

func TestReceiveModes(t *testing.T) {
	for mode, first := range map[ReceiveMode]string{OnConnection: "early", Manual: "early", OnStart: "late"} {
		d := start(t, Options{ReceiveMode: mode})
		d.Emit(Text(SenderA, "early"))
		client := subscribe(t, d, "")
		d.Emit(Text(SenderA, "late"))
		assert.Contains(t, client.next(t), first)
		assert.Equal(t, mode == OnStart, len(d.Lost()) == 1)
	}
}

func TestLossWindow(t *testing.T) {
	for how, lost := range map[EndReason]int{ClientClosed: 2, ClientReset: 1} {
		t.Run(string(how), func(t *testing.T) {
			d := start(t, Options{})
			client := subscribe(t, d, "")
			if how == ClientReset {
				require.NoError(t, client.conn.SetLinger(0))
			}
			require.NoError(t, client.conn.Close())
			require.NoError(t, d.WaitSubscribers(deadline(t), 0))
			assert.Equal(t, []Stream{{Left: how}}, d.Streams(), "the daemon hasn't noticed yet")

			for range 5 {
				d.Emit(Text(SenderA, "hello"))
			}
			require.NoError(t, d.await(deadline(t), func() bool { return d.streams[0].Dropped && !d.accounts[0].writing }))
			assert.Len(t, d.Lost(), lost)
			assert.Equal(t, 5-lost, d.Backlog())
		})
	}
}

func TestAnotherReaderCoversTheLossWindow(t *testing.T) {
	d := start(t, Options{})
	leaving, staying := subscribe(t, d, ""), subscribe(t, d, "")
	first := d.Emit(Text(SenderA, "one"))
	assert.Equal(t, leaving.next(t), staying.next(t))
	require.NoError(t, leaving.conn.Close())
	require.NoError(t, d.WaitSubscribers(deadline(t), 1))
	second := d.Emit(Text(SenderA, "two"))
	require.NoError(t, d.WaitDrained(deadline(t)))
	assert.Empty(t, d.Lost())
	assert.Equal(t, []int64{first}, d.Streams()[0].Written)
	assert.Equal(t, []int64{first, second}, d.Streams()[1].Written)
}

func TestSlowReaderStallsTheAccount(t *testing.T) {
	d := start(t, Options{})
	slow, eager := subscribe(t, d, ""), subscribe(t, d, "")
	d.EmitJSON([]byte(strings.Repeat("x", 32<<20)))
	_, err := slow.body.Peek(1)
	require.NoError(t, err)
	require.NoError(t, eager.conn.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err = eager.body.Peek(1)
	require.ErrorContains(t, err, "timeout")
	assert.Equal(t, 1, d.Backlog())
}

func TestCuts(t *testing.T) {
	d := start(t, Options{})
	client := subscribe(t, d, "")
	d.WriteStream([]byte("data:half"))
	d.CutStreams(CleanEnd)
	rest, err := io.ReadAll(client.body)
	require.NoError(t, err)
	assert.Equal(t, "data:half", string(rest))

	client = subscribe(t, d, "")
	d.CutStreams(Reset)
	_, err = io.ReadAll(client.body)
	require.Error(t, err)

	subscribe(t, d, "")
	d.CutStreams(Silence)
	timestamp := d.Emit(Text(SenderA, "unheard"))
	require.NoError(t, d.WaitDrained(deadline(t)))
	require.Len(t, d.Lost(), 1)
	assert.Equal(t, timestamp, d.Lost()[0].Timestamp)

	d.RefuseSubscriptions(http.StatusBadGateway)
	status, _, err := exchange{url: d.URL() + "/api/v1/events"}.do(deadline(t))
	require.NoError(t, err)
	assert.Equal(t, http.StatusBadGateway, status)
}

func TestRestartKeepsThePortAndTheBacklog(t *testing.T) {
	d := start(t, Options{})
	client := subscribe(t, d, "")
	d.Stop()
	_, err := io.ReadAll(client.body)
	require.Error(t, err)
	d.Emit(Text(SenderA, "waiting"))
	require.NoError(t, d.Restart())
	assert.Contains(t, subscribe(t, d, "").next(t), "waiting")
}

func TestStreamSelectsAnAccount(t *testing.T) {
	d := start(t, Options{MultiAccount: true, Accounts: []Person{Account, SenderB}})
	d.Emit(Text(SenderA, "first"))
	d.EmitTo(SenderB, Text(SenderA, "second"))
	assert.Contains(t, subscribe(t, d, "?account=%2B12025550102").next(t), `"account":"+12025550102"`)
	assert.Contains(t, subscribe(t, d, "").next(t), "first")
}

func BenchmarkEmit(b *testing.B) {
	d := start(b, Options{})
	client := subscribe(b, d, "")
	go func() { _, _ = io.Copy(io.Discard, client.conn) }()
	for range b.N {
		d.Emit(GroupText(SenderA, GroupOne, "Morning, everyone"))
	}
	require.NoError(b, d.WaitDrained(deadline(b)))
}
