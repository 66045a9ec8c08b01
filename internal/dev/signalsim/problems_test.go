package signalsim

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const toA, toB = `{"recipient":$A,"message":"x"}`, `{"recipient":$B,"message":"x"}`

func TestCaptcha(t *testing.T) {
	d := start(t, Options{})
	d.RequireCaptcha(Captcha{Token: "tok", Solution: "solved", RetryAfterSeconds: 86400, Recipients: []Person{SenderB}})
	refusal := rpc(t, d, "send", toB).Error
	assert.Equal(t, -5, refusal.Code)
	assert.Contains(t, string(refusal.Data), `"type":"RATE_LIMIT_FAILURE","token":"tok","retryAfterSeconds":86400}`)
	result(t, d, "send", toA)
	assert.Equal(t, -6, errorCode(t, d, "submitRateLimitChallenge", `{"challenge":"tok","captcha":"wrong"}`))
	assert.Equal(t, -6, errorCode(t, d, "submitRateLimitChallenge", `{"challenge":"wrong","captcha":"solved"}`))
	result(t, d, "submitRateLimitChallenge", `{"challenge":"tok","captcha":"signalcaptcha://solved"}`)
	result(t, d, "send", toB)
}

func TestAnAccountSkippedAtTheStartLoadsWhenNamed(t *testing.T) {
	const named = `{"account":"+12025550100"}`
	d := start(t, Options{MultiAccount: true, StartedOffline: true})
	assert.Equal(t, "[]", result(t, d, "listAccounts", `{}`))
	assert.Equal(t, -32602, errorCode(t, d, "listGroups", `{}`))
	result(t, d, "listGroups", named)
	assert.Contains(t, result(t, d, "listAccounts", `{}`), Account.Number)

	d.SetOffline(true)
	require.NoError(t, d.Restart())
	d.Emit(Text(SenderA, "waiting"))
	assert.Equal(t, -32602, errorCode(t, d, "listGroups", named))
	d.SetOffline(false)
	assert.Contains(t, subscribe(t, d, "?account=%2B12025550100").next(t), "waiting")
}

func TestUnlinkedDevice(t *testing.T) {
	d := start(t, Options{})
	assert.Contains(t, result(t, d, "listDevices", `{}`), `"id":2`)
	d.Unlink(Account)
	refusal := rpc(t, d, "listDevices", `{}`).Error
	assert.Equal(t, -3, refusal.Code)
	assert.Contains(t, refusal.Message, "[401]")
	assert.Contains(t, string(rpc(t, d, "send", toA).Error.Data), NetworkFailure)
}

func TestChangedNumber(t *testing.T) {
	d := start(t, Options{MultiAccount: true})
	assert.Equal(t, Account.UUID, d.ChangeNumber(Account, "+12025550199").UUID)
	assert.Equal(t, -32602, errorCode(t, d, "listGroups", `{"account":"+12025550100"}`))
	assert.Equal(t, [][2]string{{"+12025550199", Account.UUID}}, listed(t, d, `{"recipient":"+12025550199","allRecipients":true}`))
	d.EmitTo(Account, Text(SenderA, "hello"))
	assert.Contains(t, subscribe(t, d, "").next(t), `"account":"+12025550199"`)
}

func TestChangedSafetyNumber(t *testing.T) {
	d := start(t, Options{})
	client := subscribe(t, d, "")
	old, current := d.ChangeSafetyNumber(SenderA), d.ChangeSafetyNumber(SenderA)
	d.Emit(Message{From: SenderA, Text: "new phone", Timestamp: someTime})
	assert.Contains(t, client.next(t), "UntrustedIdentityException")
	assert.Equal(t, -4, errorCode(t, d, "send", toA))
	assert.Regexp(t, current+`.*"UNTRUSTED"`, result(t, d, "listIdentities", `{"number":$A}`))

	assert.Equal(t, -1, errorCode(t, d, "trust", `{"recipient":$A,"verifiedSafetyNumber":"`+old+`"}`))
	result(t, d, "trust", `{"recipient":$A,"verifiedSafetyNumber":"`+current+`"}`)
	d.Emit(Text(SenderB, "later"))
	assert.Contains(t, client.next(t), "later")
	assert.Contains(t, client.next(t), `"timestamp":1790000000000,"message":"new phone"`)
	result(t, d, "send", toA)
}

func TestSendsThatReachNobody(t *testing.T) {
	d := start(t, Options{})
	d.FailUploads(true)
	for _, content := range []string{`"attachment":"data:text/plain;base64,aGk="`, `"message":"` + strings.Repeat("x", 2001) + `"`} {
		assert.Contains(t, rpc(t, d, "send", `{"recipient":$A,`+content+`}`).Error.Message, "[500] Response")
	}
	group := GroupOne
	group.EmptyResults = true
	d.SetGroup(group)
	assert.Contains(t, result(t, d, "send", `{"groupId":$G1,"message":"x"}`), `"results":[]`)
	assert.Empty(t, d.Sent())
}

func TestGetSticker(t *testing.T) {
	d := start(t, Options{})
	d.SetSticker(Sticker{PackID: "ab12", ID: 3}, []byte("hi"))
	assert.JSONEq(t, `{"data":"aGk="}`, result(t, d, "getSticker", `{"packId":"ab12","stickerId":3}`))
	assert.Equal(t, -1, errorCode(t, d, "getSticker", `{"packId":"ab12","stickerId":4}`))
}
