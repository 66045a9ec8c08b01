package interop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACaptchaStopsOneChatUntilItIsSolved(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		send := arguments{"recipient": w.b.Number, "message": "Hello B"}
		w.requireCaptcha(w.b, "token-for-"+w.b.UUID)

		assert.Contains(t, agent.sendFailing(send), "captcha")
		assert.Contains(t, w.run("status"), "signal-mcpl captcha")
		w.requireShown(w.a, message{
			Timestamp: agent.act("signal_send", arguments{"recipient": w.a.Number, "message": "Hello A"}), Text: "Hello A",
		})

		w.run("captcha", captchaSolution)
		w.requireShown(w.b, message{Timestamp: agent.act("signal_send", send), Text: "Hello B"})
		assert.Len(t, w.texts(w.b), 1)
		assert.NotContains(t, w.run("status"), "signal-mcpl captcha")
	})
}

func TestASendThatMeetsARateLimitIsRefusedAndGoesLater(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		send := arguments{"recipient": w.a.Number, "message": "Hello"}
		w.limitRate(w.a, true)

		assert.Regexp(t, "(?i)nothing was sent.*rate", agent.sendFailing(send))
		w.limitRate(w.a, false)
		assert.Empty(t, w.texts(w.a))

		w.run("retry") // 0.13.19 doesn't pass on Signal's wait, so only the simulator causes a pause for this to lift.
		w.requireShown(w.a, message{Timestamp: agent.act("signal_send", send), Text: "Hello"})
		assert.Len(t, w.texts(w.a), 1)
	})
}

func TestAnUnlinkedDeviceIsToldToLinkAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		agent.hear(w.a, message{Text: "Hello"})
		assert.Empty(t, w.doctor())

		w.unlink(w.account)

		const fix = "signal-mcpl link"
		w.until("doctor to give the fix", func() bool { return strings.Contains(fmt.Sprint(w.doctor()), fix) })
		w.until("signal_status to give it", func() bool { return strings.Contains(agent.call("signal_status", arguments{}).Text(), fix) })
		agent.sendFailing(arguments{"recipient": dm(w.a), "message": "Anybody there?"})
		assert.Empty(t, w.texts(w.a))
	})
}

func TestAChangedSafetyNumberHoldsAChatUntilItIsTrusted(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		hello := w.write(w.a, message{Text: "Hello"})
		w.await(w.a, "a receipt, for its old key", func(m message) bool { return slices.Contains(m.Read, hello) })
		send := arguments{"recipient": dm(w.a), "message": "Welcome back"}

		w.changeSafetyNumber(w.a)
		w.write(w.a, message{Text: "I have a new phone"})
		agent.awaitText("[safety number]")
		assert.Contains(t, agent.sendFailing(send), "safety number")

		trust := w.command(nil, "trust", w.a.Number)
		trust.Stdin = strings.NewReader("yes\n")
		output, err := trust.CombinedOutput()
		require.NoError(t, err, "%s", output)

		agent.hear(w.b, message{Text: "The daemon tries held messages again after the next one"})
		agent.awaitText("Sender A: I have a new phone")
		w.requireShown(w.a, message{Timestamp: agent.act("signal_send", send), Text: "Welcome back"})
	})
}
