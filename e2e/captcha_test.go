package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

var captchaForB = signalsim.Captcha{Token: "a-token", Solution: "right", RetryAfterSeconds: 86400, Recipients: []signalsim.Person{SenderB}}

func TestCaptchaIsNamedStopsNobodyElseAndIsSolved(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	b.Signal.RequireCaptcha(captchaForB)

	assert.Regexp(t, "^Nothing was sent.*captcha.*a-token.*signal-mcpl captcha", b.CallFailing("signal_send", SendArgs{Recipient: SenderB.UUID, Message: "hello"}))
	b = b.Restart()
	b.Send(SenderA.UUID, "another chat")
	inGroup := b.SendWith(SendRequest{Recipient: Group(GroupOne), Message: "hello"})
	assert.Equal(t, "partial", inGroup.Status)
	assert.Contains(t, inGroup.Reason, "signal-mcpl captcha")

	assert.Equal(t, 2, b.Run(nil, "captcha", "right").ExitCode)
	assert.Contains(t, b.Run(nil, "captcha", "signalcaptcha://wrong").Stderr, "rejected")
	assert.Zero(t, b.Run(nil, "captcha", " SignalCaptcha://right\r\n").ExitCode)

	b.Send(SenderB.UUID, "hello")
	assert.Contains(t, b.Run(nil, "captcha", "signalcaptcha://right").Stderr, "no send has met a captcha")
}

func TestCaptchaThatIsSolvedElsewhereIsDropped(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	b.Signal.RequireCaptcha(captchaForB)
	b.CallFailing("signal_send", SendArgs{Recipient: SenderB.UUID, Message: "hello"})
	b.Signal.RequireCaptcha(signalsim.Captcha{})

	b.Send(SenderB.UUID, "hello")

	assert.Contains(t, b.Run(nil, "captcha", "signalcaptcha://right").Stderr, "no send has met a captcha")
}

func TestRetryLiftsARateLimitsPause(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	b.Signal.FailRecipient(SenderA, RateLimit(86400, 1))
	b.CallFailing("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "hello"})

	assert.Contains(t, b.Run(nil, "retry").Stdout, "Lifted")

	b.Send(SenderA.UUID, "hello")
}
