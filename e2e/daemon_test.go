package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestHandshakeDoesNotWaitForTheDaemon(t *testing.T) {
	w := newWorld(t)
	w.signal.Stop()
	waiting := w.signal.Emit(signalsim.Text(senderA, "sent while the daemon was down"))
	b := w.launch(setup{})

	require.NoError(t, b.Handshake(w.ctx))
	assert.Contains(t, b.callFailing("signal_send", sendArgs{senderA.UUID, "hello"}), "daemon")

	require.NoError(t, w.signal.Restart())
	b.await(waiting)
}

func TestHandshakeDoesNotWaitForAHungDaemon(t *testing.T) {
	w := newWorld(t)
	hang := w.signal.Inject(signalsim.Fault{Hold: true, Times: signalsim.Always})
	b := w.launch(setup{env: settings{"SIGNAL_DM_USERS": senderA.Number}})
	require.NoError(t, hang.Wait(w.ctx))

	require.NoError(t, b.Handshake(w.ctx))

	hang.Release()
	b.await(w.signal.Emit(signalsim.Text(senderA, "hello")))
}

func TestStreamReconnects(t *testing.T) {
	for name, disturb := range map[string]func(*world){
		"after a clean end": func(w *world) { w.signal.CutStreams(signalsim.CleanEnd) },
		"after a reset":     func(w *world) { w.signal.CutStreams(signalsim.Reset) },
		"after a restart":   func(w *world) { require.NoError(w.t, w.signal.Restart()) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{})
			sent := []string{b.hear(signalsim.Text(senderA, "before")).MessageID}

			for range 2 {
				next := len(b.signal.Streams())
				disturb(b.world)
				_, err := b.signal.WaitStream(b.ctx, next, nil)
				require.NoError(t, err)
				sent = append(sent, b.hear(signalsim.Text(senderA, "after")).MessageID)
			}

			assert.Equal(t, sent, messageIDs(b.settle()))
		})
	}
}

func TestRefusedSubscriptionIsLoggedAndRetried(t *testing.T) {
	w := newWorld(t)
	w.signal.RefuseSubscriptions(http.StatusServiceUnavailable)
	b := w.launch(setup{})
	require.NoError(t, b.Handshake(w.ctx))
	b.awaitLog("Service Unavailable")

	w.signal.RefuseSubscriptions(0)

	b.await(w.signal.Emit(signalsim.Text(senderA, "hello")))
}

func TestStreamSurvivesOddEvents(t *testing.T) {
	b := newWorld(t).start(setup{})

	b.signal.WriteStream([]byte(strings.Repeat(":\n", 100_000)))
	b.signal.EmitJSON([]byte(`{"envelope":`))
	b.signal.EmitJSON([]byte(`{"exception":{"type":"NullPointerException","message":"x"},"envelope":{"sourceUuid":null,"timestamp":1}}`))
	long := strings.Repeat("語", 30_000)
	b.signal.Emit(signalsim.Text(senderA, long))

	got := b.settle()
	require.Len(t, got, 1)
	assert.Equal(t, 1, strings.Count(got[0].Text(), long))
	assert.Len(t, b.signal.Streams(), 1)
}

func TestDaemonURLAsPeopleTypeIt(t *testing.T) {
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
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(o *signalsim.Options) { o.PathPrefix = tc.prefix })
			b := w.start(setup{env: settings{"SIGNAL_DAEMON_URL": tc.spell(w.signal.URL())}})

			b.hear(signalsim.Text(senderA, "hello"))
			b.send(senderA.UUID, "hello yourself")

			assert.Equal(t, "hello yourself", w.onlySent(signalsim.KindMessage).Text)
		})
	}
}

func TestLateStreamHeadersAreAwaited(t *testing.T) {
	w := newWorld(t, func(o *signalsim.Options) { o.HeaderDelay = 300 * time.Millisecond })
	b := w.start(setup{})

	b.hear(signalsim.Text(senderA, "hello"))

	assert.Len(t, w.signal.Streams(), 1)
}

var secondAccount = signalsim.Person{UUID: "5e1f0000-7a3c-4d21-9b10-000000000200", Number: "+12025550199", Name: "Second Owner"}

func TestAccountIsSelectedOnAMultiAccountDaemon(t *testing.T) {
	w := newWorld(t, func(o *signalsim.Options) {
		o.MultiAccount, o.Accounts = true, []signalsim.Person{secondAccount, account}
	})
	b := w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})

	w.signal.EmitTo(secondAccount, signalsim.Text(senderA, "for the other account"))
	w.signal.WriteStream([]byte("event:receive\ndata:" + `{"envelope":{"sourceUuid":"` + senderA.UUID +
		`","timestamp":1790000010000,"dataMessage":{"timestamp":1790000010000,"message":"astray"}},"account":"` + secondAccount.Number + `"}` + "\n\n"))
	own := w.signal.EmitTo(account, signalsim.Text(senderA, "for this account"))

	assert.Equal(t, account.Number, w.awaitReceipt(own).Account.Number)
	assert.Equal(t, ids(own), messageIDs(b.Offered()))
	b.send(senderA.UUID, "hello")
	assert.Equal(t, account.Number, w.onlySent(signalsim.KindMessage).Account.Number)
}

func TestOwnIdentityIsLearned(t *testing.T) {
	for name, tc := range map[string]struct {
		multiAccount bool
		env          settings
	}{
		"single-account daemon": {},
		"multi-account daemon":  {multiAccount: true},
		"from the settings":     {env: settings{"SIGNAL_ACCOUNT": "+1 (202) 555-0100", "SIGNAL_SELF_UUID": strings.ToUpper(account.UUID)}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(o *signalsim.Options) { o.MultiAccount = tc.multiAccount })
			b := w.start(setup{env: tc.env})

			w.signal.EmitJSON([]byte(`{"envelope":{"sourceUuid":"` + senderA.UUID + `","timestamp":1790000010000,"dataMessage":{` +
				`"timestamp":1790000010000,"message":"\ufffc hello","groupInfo":{"groupId":"` + groupOne.ID + `","type":"DELIVER"},` +
				`"mentions":[{"uuid":"` + account.UUID + `","number":null,"start":0,"length":1}]}},"account":"` + account.Number + `"}`))

			assert.Contains(t, b.await(1790000010000).Tags, "chat:mention")
		})
	}
}

func TestWrongOwnUUIDSilencesNobody(t *testing.T) {
	for name, tc := range map[string]struct {
		owner    signalsim.Person
		account  string
		noLookup bool
	}{
		"by the envelope":         {owner: senderA, noLookup: true},
		"by the number's absence": {owner: senderC},
		"by the account's lookup": {owner: senderC, account: account.Number},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if tc.noLookup {
				w.signal.Inject(signalsim.Fault{Method: "listContacts", Status: 500})
			}
			b := w.start(setup{env: settings{"SIGNAL_SELF_UUID": tc.owner.UUID, "SIGNAL_ACCOUNT": tc.account}})

			assert.Contains(t, b.hear(signalsim.Text(tc.owner, "hello")).Tags, "chat:dm")
			b.awaitLog("SIGNAL_SELF_UUID is not the account's")
			assert.Contains(t, b.hear(picking(senderB, account, " look")).Tags, "chat:mention")
		})
	}
}

func TestRightOwnUUIDGetsNoWarning(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_SELF_UUID": account.UUID}})

	assert.Contains(t, b.hear(picking(senderB, account, " look")).Tags, "chat:mention")
	b.stop()

	assert.NotContains(t, b.stderr.String(), "SIGNAL_SELF_UUID")
}

func TestSingleAccountDaemonIsBelievedOverTheSetting(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_ACCOUNT": secondAccount.Number}})

	got := b.hear(signalsim.Text(senderA, "hello"))

	assert.Contains(t, got.Text(), "hello")
	b.awaitLog("SIGNAL_ACCOUNT")
}
