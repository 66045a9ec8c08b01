package store

import (
	"time"

	"signal-mcpl/channels"
)

// An account has one captcha at a time, since solving one lifts the limit for all chats.
const (
	captchas   Records[string] = "captcha"
	captchaKey string          = "token"
)

// A RateLimit is Signal's current limit on an account's sends. It is zero if there is nothing.
type RateLimit struct {
	// PausedUntil is when sends go on. It is zero unless that is in the future.
	PausedUntil time.Time
	// CaptchaToken names the captcha that Signal wants solved. It pauses nothing.
	CaptchaToken string
	// CaptchaChat is where a send last met it.
	CaptchaChat channels.ID
}

// RateLimit returns the limit that is in force.
func (l *Log) RateLimit() (RateLimit, error) { return read(l.db, l.rateLimit) }

func (l *Log) rateLimit(t *tx) (limit RateLimit) {
	rt := RecordTx{l, t}
	var began int64
	if value[int](t, "PRAGMA user_version") > 1 { // ReadHealth doesn't migrate
		began = value[int64](t, "SELECT paused_at FROM accounts WHERE id = ?", l.account)
	}
	// A pause that began in the future can't be timed. If it still holds, Signal will say so.
	if until := value[int64](t, "SELECT paused_until FROM accounts WHERE id = ?", l.account); began <= t.millis() && t.millis() < until {
		limit.PausedUntil = time.UnixMilli(until)
	}
	if captcha, _ := captchas.Get(rt, captchaKey); captcha.Due.After(rt.Now()) {
		limit.CaptchaToken, limit.CaptchaChat = captcha.Value, captcha.Channel
	}
	return limit
}

// PauseSends makes every process hold its sends until Signal's rate limit is over.
func (l *Log) PauseSends(until time.Time) error {
	return l.db.update(func(t *tx) {
		t.exec("UPDATE accounts SET paused_at = ?1, paused_until = max(iif(paused_at > ?1, 0, paused_until), ?2) WHERE id = ?3",
			t.millis(), until.UnixMilli()+1, l.account)
	})
}

// ResumeSends ends a pause early.
func (l *Log) ResumeSends() error {
	return l.db.update(func(t *tx) { t.exec("UPDATE accounts SET paused_until = 0 WHERE id = ?", l.account) })
}

// RecordCaptcha keeps the token of the latest captcha, until Signal would stop asking for it.
func (l *Log) RecordCaptcha(chat channels.ID, token string, until time.Time) error {
	record := Record[string]{Key: captchaKey, Channel: chat, Due: until, Value: token}
	return l.db.update(func(t *tx) { captchas.Put(RecordTx{l, t}, record) })
}

// ClearCaptcha drops the token of a captcha that has been solved.
func (l *Log) ClearCaptcha() error {
	return l.db.update(func(t *tx) { captchas.Delete(RecordTx{l, t}, captchaKey) })
}
