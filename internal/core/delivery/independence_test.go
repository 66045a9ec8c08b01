package delivery_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
)

func TestSlowChatsHoldUpNoOther(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	people := ManyPeople(20)
	onEveryHost(t, nil, func(t *testing.T, b *Bridge, wakes wakingHost) {
		slow := b.Signal.Inject(signalsim.Fault{Method: "getAttachment", Hold: true, Times: signalsim.Always})
		defer slow.Release()
		for _, person := range people {
			b.Signal.Emit(signalsim.Text(person, strings.Repeat("a", 3000)+"ending"))
			b.Signal.Emit(signalsim.Text(person, "behind"))
		}
		b.Signal.Emit(signalsim.Text(SenderA, "quick"))
		time.Sleep(600 * time.Millisecond)

		require.Len(t, wakes(), 1)
		assert.Contains(t, wakes()[0], "quick")
		assert.NotContains(t, wakes()[0], "behind")

		slow.Release()
		time.Sleep(5 * time.Second)
		assert.Equal(t, len(people), strings.Count(strings.Join(wakes(), ""), "behind"))
	}, WithPeople(people...), BeforeInlining, FilesElsewhere)
}

func TestOnlySoManyChatsDoSlowWorkAtOnce(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	people := ManyPeople(520)
	onEveryHost(t, nil, func(t *testing.T, b *Bridge, wakes wakingHost) {
		slow := b.Signal.Inject(signalsim.Fault{Method: "getAttachment", Hold: true, Times: signalsim.Always})
		defer slow.Release()
		for _, person := range people {
			b.Signal.Emit(signalsim.Text(person, strings.Repeat("a", 3000)+"ending"))
		}
		b.Signal.Emit(signalsim.Text(SenderA, "quick"))
		time.Sleep(time.Second)

		assert.Len(t, b.Signal.Calls("getAttachment"), 500)
		assert.Contains(t, strings.Join(wakes(), ""), "quick")

		slow.Release()
		b.Eventually("every message", func() bool { return strings.Count(strings.Join(wakes(), ""), "ending") == len(people) })
	}, WithPeople(people...), BeforeInlining, FilesElsewhere)
}

func TestOnlySoManyReceiptsAndIndicatorsAreSentAtOnce(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		people := ManyPeople(270)
		b := NewWorld(t, WithPeople(people...)).Start(Setup{Host: &hostsim.Plugin})
		receipts := b.Signal.Inject(signalsim.Fault{Method: "sendReceipt", Hold: true, Times: signalsim.Always})
		typing := b.Signal.Inject(signalsim.Fault{Method: "sendTyping", Hold: true, Times: signalsim.Always})
		for _, person := range people {
			b.Signal.Emit(signalsim.Text(person, "hello"))
		}
		time.Sleep(2 * time.Second)
		assert.Len(t, b.Signal.Calls("sendReceipt"), 256)
		assert.Len(t, b.Signal.Calls("sendTyping"), 128)

		receipts.Release()
		typing.Release()

		b.Eventually("the rest", func() bool {
			return len(b.Signal.Calls("sendReceipt")) == len(people) && len(b.Signal.Calls("sendTyping")) == len(people)
		})
	})
}

func TestUnansweredRequestsAndHangingCallsHoldUpNoOtherChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		people := ManyPeople(12)
		b := NewWorld(t, WithPeople(people...)).Start(Setup{Script: func(d hostsim.Delivery) hostsim.Result {
			if strings.Contains(d.Text(), "unanswered") {
				return hostsim.Hold()
			}
			return hostsim.Accept()
		}})
		defer b.Signal.Inject(signalsim.Fault{Method: "sendReceipt", Hold: true, Times: len(people)}).Release()
		defer b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true, Times: len(people)}).Release()
		for _, person := range people {
			b.Hear(signalsim.Text(person, "accepted"))
			b.Signal.Emit(signalsim.Text(person, "unanswered"))
			time.Sleep(300 * time.Millisecond)
		}
		for _, person := range people {
			b.BeginTool("signal_send", SendRequest{Recipient: person.UUID, Message: "hangs"})
		}
		time.Sleep(100 * time.Millisecond)
		began := time.Now()

		b.AwaitReceipt(b.Signal.Emit(signalsim.Text(SenderA, "quick")))
		assert.Less(t, time.Since(began), time.Second)
		b.Send(SenderA.UUID, "the answer")
		assert.Less(t, time.Since(began), 2*time.Second)
	})
}

func TestAStalledHostLeavesRoomForAnothersPictures(t *testing.T) {
	short.SkipVolume(t)
	FakeClock(t, func(t *testing.T) {
		people := ManyPeople(18)
		w := NewWorld(t, WithPeople(people...))
		site := w.Serve(nil)
		stalled, healthy := site.Socket("consumer=stalled&token="+FixedToken), site.Socket("consumer=healthy&token="+FixedToken)
		stalled.SetScript(hostsim.Always(hostsim.Hold()))
		picture := signalsim.Attachment{ContentType: "image/png", Data: append(PNGFile(t, 8, 8), make([]byte, 3_000_000)...)}

		for _, person := range people {
			got := healthy.Hear(signalsim.Message{From: person, Attachments: []signalsim.Attachment{picture}})
			require.Len(t, got.Content.OfType("image"), 1)
		}
		w.Signal.Emit(signalsim.Text(SenderA, "text still goes"))
		time.Sleep(5 * time.Second)
		assert.Len(t, stalled.Held(), 5+1)

		stalled.SetScript(nil)
		stalled.Release(hostsim.Accept())
		stalled.AwaitCount(len(people) + 1)
	})
}

func TestManyStalledHostsShareOneBound(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		const perChat = 32
		people := ManyPeople(80)
		w := NewWorld(t, WithPeople(people...))
		site := w.Serve(nil)
		var stalled []*Bridge
		for i := range 3 {
			stalled = append(stalled, site.Socket("consumer=stalled"+ID(int64(i))+"&token="+FixedToken))
			stalled[i].SetScript(hostsim.Always(hostsim.Hold()))
		}
		healthy := site.Socket("consumer=healthy&token=" + FixedToken)

		for _, person := range people {
			for range perChat {
				w.Signal.Emit(signalsim.Text(person, "waits"))
			}
		}

		healthy.AwaitCount(len(people) * perChat)
		time.Sleep(5 * time.Second)
		assert.Less(t, len(stalled[0].Held())+len(stalled[1].Held())+len(stalled[2].Held()), 6144+3*256)
	})
}

func TestAStalledHostIsOfferedOnlySoMuch(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	long := strings.Repeat("a", 60_000)
	for name, tc := range map[string]struct {
		text                 string
		chats, perChat, most int
		world                []func(*signalsim.Options)
	}{
		"short texts":            {"waits", 40, 128, 4096, nil},
		"long texts":             {long, 290, 1, 280, nil},
		"texts that are fetched": {long, 200, 1, 180, []func(*signalsim.Options){BeforeInlining}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			people := ManyPeople(tc.chats)
			var resumed atomic.Bool
			b := NewWorld(t, append(tc.world, WithPeople(people...))...).WithTimeout(time.Hour).Start(Setup{Script: func(hostsim.Delivery) hostsim.Result {
				if resumed.Load() {
					return hostsim.Accept()
				}
				return hostsim.Hold()
			}})
			for _, person := range people {
				for range tc.perChat {
					b.Signal.Emit(signalsim.Text(person, tc.text))
				}
			}
			time.Sleep(4 * time.Second)
			assert.LessOrEqual(t, len(b.Offered()), tc.most)

			resumed.Store(true)
			b.Release(hostsim.Accept())

			b.Eventually("every message", func() bool { return b.AcceptedCount() == tc.chats*tc.perChat })
		})
	}
}
