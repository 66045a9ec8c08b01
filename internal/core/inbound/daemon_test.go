package inbound_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHandshakeDoesNotWaitForAHungDaemon(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		hang := w.Signal.Inject(signalsim.Fault{Hold: true, Times: signalsim.Always})
		b := w.Launch(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number}})
		require.NoError(t, hang.Wait(w.Ctx))

		require.NoError(t, b.Handshake(w.Ctx))

		hang.Release()
		b.Await(w.Signal.Emit(signalsim.Text(SenderA, "hello")))
	})
}

func TestStreamReconnects(t *testing.T) {
	t.Parallel()
	for name, disturb := range map[string]func(*World){
		"after a clean end": func(w *World) { w.Signal.CutStreams(signalsim.CleanEnd) },
		"after a reset":     func(w *World) { w.Signal.CutStreams(signalsim.Reset) },
		"after a restart":   func(w *World) { require.NoError(w.T, w.Signal.Restart()) },
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			sent := []string{b.Hear(signalsim.Text(SenderA, "before")).MessageID}

			for range 2 {
				next := len(b.Signal.Streams())
				disturb(b.World)
				_, err := b.Signal.WaitStream(b.Ctx, next, nil)
				require.NoError(t, err)
				sent = append(sent, b.Hear(signalsim.Text(SenderA, "after")).MessageID)
			}

			assert.Equal(t, sent, MessageIDs(b.OfferedSoFar()))
		})
	}
}

func TestRefusedSubscriptionIsLoggedAndRetried(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.RefuseSubscriptions(http.StatusServiceUnavailable)
		b := w.Launch(Setup{})
		require.NoError(t, b.Handshake(w.Ctx))
		b.AwaitLog("Service Unavailable")

		w.Signal.RefuseSubscriptions(0)

		b.Await(w.Signal.Emit(signalsim.Text(SenderA, "hello")))
	})
}

func TestStreamSurvivesOddEvents(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		b.Signal.WriteStream([]byte(strings.Repeat(":\n", 100_000)))
		b.Signal.EmitJSON([]byte(`{"envelope":`))
		b.Signal.EmitJSON([]byte(`{"exception":{"type":"NullPointerException","message":"x"},"envelope":{"sourceUuid":null,"timestamp":1}}`))
		long := strings.Repeat("語", 30_000)
		b.Signal.Emit(signalsim.Text(SenderA, long))

		got := b.OfferedSoFar()
		require.Len(t, got, 1)
		assert.Equal(t, 1, strings.Count(got[0].Text(), long))
		assert.Len(t, b.Signal.Streams(), 1)
	})
}

func TestDaemonURLAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		prefix string
		spell  func(url string) string
	}{
		"trailing slash":    {"", func(url string) string { return url + "/" }},
		"no scheme":         {"", func(url string) string { return strings.TrimPrefix(url, "http://") }},
		"spaces":            {"", func(url string) string { return " " + url + " " }},
		"path prefix":       {"/signal", func(url string) string { return url }},
		"all three at once": {"/signal", func(url string) string { return strings.TrimPrefix(url, "http://") + "/" }},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.PathPrefix = tc.prefix })
			b := w.Start(Setup{Env: Settings{"SIGNAL_DAEMON_URL": tc.spell(w.Signal.URL())}})

			b.Hear(signalsim.Text(SenderA, "hello"))
			b.Send(SenderA.UUID, "hello yourself")

			assert.Equal(t, "hello yourself", w.OnlySent(signalsim.KindMessage).Text)
		})
	}
}

func TestLateStreamHeadersAreAwaited(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, func(o *signalsim.Options) { o.HeaderDelay = 300 * time.Millisecond })
		b := w.Start(Setup{})

		b.Hear(signalsim.Text(SenderA, "hello"))

		assert.Len(t, w.Signal.Streams(), 1)
	})
}

func TestAccountIsSelectedOnAMultiAccountDaemon(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, func(o *signalsim.Options) {
			o.MultiAccount, o.Accounts = true, []signalsim.Person{SecondAccount, Account}
		})
		b := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})

		w.Signal.EmitTo(SecondAccount, signalsim.Text(SenderA, "for the other account"))
		w.Signal.WriteStream([]byte("event:receive\ndata:" + `{"envelope":{"sourceUuid":"` + SenderA.UUID +
			`","timestamp":1790000010000,"dataMessage":{"timestamp":1790000010000,"message":"astray"}},"account":"` + SecondAccount.Number + `"}` + "\n\n"))
		own := w.Signal.EmitTo(Account, signalsim.Text(SenderA, "for this account"))

		assert.Equal(t, Account.Number, w.AwaitReceipt(own).Account.Number)
		assert.Equal(t, IDs(own), MessageIDs(b.Offered()))
		b.Send(SenderA.UUID, "hello")
		assert.Equal(t, Account.Number, w.OnlySent(signalsim.KindMessage).Account.Number)
	})
}

func TestOwnIdentityIsLearned(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		multiAccount bool
		env          Settings
	}{
		"single-account daemon": {},
		"multi-account daemon":  {multiAccount: true},
		"from the settings":     {env: Settings{"SIGNAL_ACCOUNT": "+1 (202) 555-0100", "SIGNAL_SELF_UUID": strings.ToUpper(Account.UUID)}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.MultiAccount = tc.multiAccount })
			b := w.Start(Setup{Env: tc.env})

			w.Signal.EmitJSON([]byte(`{"envelope":{"sourceUuid":"` + SenderA.UUID + `","timestamp":1790000010000,"dataMessage":{` +
				`"timestamp":1790000010000,"message":"\ufffc hello","groupInfo":{"groupId":"` + GroupOne.ID + `","type":"DELIVER"},` +
				`"mentions":[{"uuid":"` + Account.UUID + `","number":null,"start":0,"length":1}]}},"account":"` + Account.Number + `"}`))

			assert.Contains(t, b.Await(1790000010000).Tags, "chat:mention")
		})
	}
}

func TestWrongOwnUUIDSilencesNobody(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		owner    signalsim.Person
		account  string
		noLookup bool
	}{
		"by the envelope":         {owner: SenderA, noLookup: true},
		"by the number's absence": {owner: SenderC},
		"by the account's lookup": {owner: SenderC, account: Account.Number},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			if tc.noLookup {
				w.Signal.Inject(signalsim.Fault{Method: "listContacts", Status: 500})
			}
			b := w.Start(Setup{Env: Settings{"SIGNAL_SELF_UUID": tc.owner.UUID, "SIGNAL_ACCOUNT": tc.account}})

			assert.Contains(t, b.Hear(signalsim.Text(tc.owner, "hello")).Tags, "chat:dm")
			b.AwaitLog("SIGNAL_SELF_UUID is not the account's")
			assert.Contains(t, b.Hear(MentionOf(SenderB, Account, " look")).Tags, "chat:mention")
		})
	}
}

func TestRightOwnUUIDGetsNoWarning(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SELF_UUID": Account.UUID}})

		assert.Contains(t, b.Hear(MentionOf(SenderB, Account, " look")).Tags, "chat:mention")
		b.Stop()

		assert.NotContains(t, b.Stderr.String(), "SIGNAL_SELF_UUID")
	})
}

func TestSingleAccountDaemonIsBelievedOverTheSetting(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": SecondAccount.Number}})

		got := b.Hear(signalsim.Text(SenderA, "hello"))

		assert.Contains(t, got.Text(), "hello")
		b.AwaitLog("SIGNAL_ACCOUNT")
	})
}
