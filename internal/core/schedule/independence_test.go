package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHangingSchedulesHoldUpOnlyTheirOwnChats(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		people := ManyPeople(6)
		b := NewWorld(t, WithPeople(people...)).Start(Setup{})
		hanging := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true, Times: len(people)})
		defer hanging.Release()
		for _, person := range people {
			b.Schedule(OnceIn(time.Second, person, "first"))
		}
		b.Schedule(OnceIn(2*time.Second, people[0], "second"))
		other := b.Schedule(OnceIn(3*time.Second, SenderB, "other"))

		b.AwaitTextTo(SenderB, "other")
		assert.Less(t, time.Since(other.Next[0]), 2*time.Second)

		hanging.Release()
		b.AwaitFired()
		assert.Equal(t, []string{"first", "second"}, b.WrittenTo(people[0]))
		assert.Len(t, b.SentTexts(), len(people)+2)
	})
}

func TestScheduleCanBeCancelledBehindAHangingSend(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		hanging := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		defer hanging.Release()
		b.BeginTool("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "hangs"})
		require.NoError(t, hanging.Wait(b.Ctx))
		cancelled := b.Schedule(OnceIn(time.Second, SenderA, "cancelled"))
		b.Schedule(OnceIn(2*time.Second, SenderA, "kept"))
		time.Sleep(3 * time.Second)

		b.Call("signal_cancel_schedule", map[string]string{"id": cancelled.ID})
		hanging.Release()

		b.AwaitFired()
		assert.Equal(t, []string{"hangs", "kept"}, b.WrittenTo(SenderA))
	})
}

func TestFewLongSchedulesAreUnderWayAtOnce(t *testing.T) {
	short.SkipVolume(t)
	FakeClock(t, func(t *testing.T) {
		const fit = 8
		people := ManyPeople(fit + 2)
		b := NewWorld(t, WithPeople(people...)).Start(Setup{})
		defer b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true, Times: fit}).Release()
		for _, person := range people {
			b.Schedule(OnceIn(time.Second, person, strings.Repeat("a", 256<<10)))
		}
		b.Schedule(OnceIn(4*time.Second, SenderB, "short"))

		b.AwaitTextTo(SenderB, "short")

		assert.Len(t, b.Signal.Calls("send"), fit+1)
	})
}
