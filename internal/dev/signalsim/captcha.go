package signalsim

import (
	"encoding/json"
	"slices"
	"strings"
)

// Captcha is Signal's demand for proof that a person is sending.
type Captcha struct {
	Token             string   // the challenge
	Solution          string   // the only captcha that is accepted, with or without signalcaptcha://
	RetryAfterSeconds int      // the real daemon was seen to give 86,400
	Recipients        []Person // those who can't be reached meanwhile; nil means everybody else
}

// RequireCaptcha makes sends fail with RATE_LIMIT_FAILURE and the token, until submitRateLimitChallenge solves it.
// It replaces an earlier captcha, and the zero Captcha lifts it.
func (d *Daemon) RequireCaptcha(captcha Captcha) { d.update(func() { d.captcha = captcha }) }

func (c Captcha) blocks(person Person) bool {
	listed := slices.ContainsFunc(c.Recipients, func(p Person) bool { return p.UUID == person.UUID })
	return c.Token != "" && (c.Recipients == nil || listed)
}

func (c *call) submitRateLimitChallenge() json.RawMessage {
	if !c.online(c.self) {
		fail(codeIO, "Submit challenge error: "+connectionFailure)
	}
	bare := strings.NewReplacer("signalcaptcha://", "").Replace
	if c.captcha.Token == "" || c.params.text("challenge") != c.captcha.Token ||
		bare(c.params.text("captcha")) != bare(c.captcha.Solution) {
		fail(codeCaptcha, "Captcha rejected, it may be outdated, already used or solved from a different IP address.")
	}
	c.captcha = Captcha{}
	return json.RawMessage("{}")
}
