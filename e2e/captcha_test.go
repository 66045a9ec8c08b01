package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

var captchaForB = signalsim.Captcha{Token: "a-token", Solution: "right", RetryAfterSeconds: 86400, Recipients: []signalsim.Person{senderB}}

func TestCaptchaIsNamedStopsNobodyElseAndIsSolved(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.RequireCaptcha(captchaForB)

	assert.Regexp(t, "^Nothing was sent.*captcha.*a-token.*signal-mcpl captcha", b.callFailing("signal_send", sendArgs{senderB.UUID, "hello"}))
	b = b.restart()
	b.send(senderA.UUID, "another chat")
	inGroup := b.post(letter{Recipient: group(groupOne), Message: "hello"})
	assert.Equal(t, "partial", inGroup.Status)
	assert.Contains(t, inGroup.Reason, "signal-mcpl captcha")

	assert.Equal(t, 2, b.run(nil, "captcha", "right").exitCode)
	assert.Contains(t, b.run(nil, "captcha", "signalcaptcha://wrong").stderr, "rejected")
	assert.Zero(t, b.run(nil, "captcha", " SignalCaptcha://right\r\n").exitCode)

	b.send(senderB.UUID, "hello")
	assert.Contains(t, b.run(nil, "captcha", "signalcaptcha://right").stderr, "no send has met a captcha")
}

func TestCaptchaThatIsSolvedElsewhereIsDropped(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.RequireCaptcha(captchaForB)
	b.callFailing("signal_send", sendArgs{senderB.UUID, "hello"})
	b.signal.RequireCaptcha(signalsim.Captcha{})

	b.send(senderB.UUID, "hello")

	assert.Contains(t, b.run(nil, "captcha", "signalcaptcha://right").stderr, "no send has met a captcha")
}

func TestRetryLiftsARateLimitsPause(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderA, rateLimit(86400, 1))
	b.callFailing("signal_send", sendArgs{senderA.UUID, "hello"})

	assert.Contains(t, b.run(nil, "retry").stdout, "Lifted")

	b.send(senderA.UUID, "hello")
}
