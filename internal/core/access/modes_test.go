package access_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// wakesHost goes by every tag that hosts take for chat:addressed.
func wakesHost(d hostsim.Delivery) bool {
	return slices.ContainsFunc(d.Tags, func(tag string) bool {
		return slices.Contains([]string{"chat:addressed", "chat:dm", "chat:mention", "chat:reply"}, tag)
	})
}

func onlyA() Settings {
	return Settings{"SIGNAL_ACCOUNT": Account.Number, "SIGNAL_DM_USERS": SenderA.Number}
}

func TestAModeUnderAHiddenNumberFindsItsOwner(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: onlyA()})
		operator := b.OpenOperator(onlyA())

		operator.SetMode(SenderC.Number, contacts.ModeOn)

		b.Hear(signalsim.Text(SenderC, "hello"))
		b.Tick() // the host opens the channel, which it can't once the mode is gone
		assert.Equal(t, contacts.Override{Mode: contacts.ModeOn}, operator.View().Dir.Overrides()[channels.ID(DM(SenderC))])
		operator.SetMode(DM(SenderC), contacts.ModeDefault)
		assert.Empty(t, operator.View().Dir.Overrides())
	})
}

func TestWhatWasQueuedFollowsALaterMode(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.StartPlainMCP(onlyA())
		operator := w.OpenOperator(onlyA())
		queued := w.Signal.Emit(signalsim.Text(SenderA, "hello"))
		w.AwaitCommit(queued)

		operator.SetMode(DM(SenderA), contacts.ModeOff)
		assert.Empty(t, b.LeaseWaiting())

		operator.SetMode(DM(SenderA), contacts.ModeDefault)
		assert.Equal(t, IDs(queued), b.LeaseWaiting())
	})
}

func TestWhatCameWhileMutedOrFromAGuestStaysSo(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		pulling := w.StartPlainMCP(onlyA())
		operator, end := w.OpenOperator(onlyA()), time.Now().Add(5*time.Second)
		operator.Change(func(tx store.RecordTx) {
			access.Mute(tx, channels.ID(DM(SenderA)), end)
			access.AdmitGuest(tx, channels.ID(DM(SenderB)), end)
		})
		muted, guest := w.Signal.Emit(signalsim.Text(SenderA, "muted")), w.Signal.Emit(signalsim.Text(SenderB, "in time"))
		w.AwaitCommit(guest)
		time.Sleep(time.Until(end))
		w.Signal.Emit(signalsim.Text(SenderB, "too late"))
		later := w.Signal.Emit(signalsim.Text(SenderA, "later"))
		w.AwaitCommit(later)

		woken := pulling.CallWait(WaitArgs{AddressedOnly: true}).Messages
		require.Equal(t, IDs(guest, later), woken.IDs())
		assert.Contains(t, woken.Texts()[0], "[guest] Sender B: in time")
		assert.Equal(t, IDs(muted), pulling.LeaseWaiting())
	})
}

func TestAnApprovalOrAScheduleDoesNotOutlastTheMode(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		setup := Supervised(nil)
		b := NewWorld(t).Start(setup)
		operator, card := b.OpenOperator(setup.Env), b.Propose("approved too late")
		b.Schedule(OnceIn(5*time.Second, SenderB, "scheduled"))

		operator.SetMode(DM(SenderC), contacts.ModeOff)
		operator.SetMode(DM(SenderB), contacts.ModeWatch)
		b.OwnerSays("approve " + card.Code)
		time.Sleep(10 * time.Second)

		assert.Empty(t, b.WrittenTo(SenderB))
		assert.Empty(t, b.WrittenTo(SenderC))
		b.AwaitTextTo(SenderA, "turned that chat off")
	})
}

func TestResolveTakesNamesNumbersAndIDs(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: onlyA()})
		b.Signal.Emit(signalsim.Text(SenderB, "a stranger"))
		b.OfferedSoFar()
		view := b.OpenOperator(onlyA()).View()
		for text, want := range map[string][]string{
			" sender b ": {DM(SenderB)}, "group": {Group(GroupOne), Group(GroupTwo)}, GroupOne.ID: {Group(GroupOne)},
			SenderB.Number: {DM(SenderB)}, SenderB.UUID: {DM(SenderB)}, "+1 (202) 555-0177": {"+12025550177"},
			"nobody": nil, "end": nil, "send": nil, "202 555 0102": nil, "": nil,
		} {
			found, _, err := view.Resolve(b.Ctx, text)

			assert.Equal(t, want == nil, err != nil, text)
			assert.ElementsMatch(t, want, Each(found, func(m access.ChatMode) string { return string(m.Chat) }), text)
		}
	})
}
