package outbound

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

// pendingPollInterval is how often a repeat looks whether the process at work has died, which commits nothing.
const pendingPollInterval = time.Second

var errKeyReused = errors.New("that idempotencyKey was already used for other content or another recipient; use a new key for a new message")

// earlierOutcome returns the outcome of a send under the same key, waiting for it if
// another process is still sending it. Repeat is set if there is one.
func (op *sendOp) earlierOutcome(ctx context.Context, record store.Send) (outcome Outcome, err error) {
	for record.Key != "" {
		changed := op.view.Log.Changed()
		first, err := op.view.Log.FindByKey(record)
		switch {
		case err != nil || first.ID == 0:
			return outcome, err
		case first.Digest != record.Digest || (!first.SameChat(record) && !op.action.SharedKey):
			return outcome, errKeyReused
		case first.Status == store.SendFailed || !first.SameChat(record):
			return outcome, nil
		case first.Status == store.SendPending && async.SleepUnless(ctx, changed, pendingPollInterval):
			continue
		}
		if json.Unmarshal(first.Outcome, &outcome) != nil {
			outcome = Outcome{Status: Unknown, Chat: op.to.chat, Reason: mayHaveBeenSent("the first attempt never reported back")}
		}
		outcome.Repeat = true
		return outcome, nil
	}
	return outcome, nil
}

// fingerprints returns the hashes of an action's key and of its content. The
// second is salted with the key, which isn't stored, so it doesn't give a short text away.
func (a Action) fingerprints() (key, content string, err error) {
	hash := sha256.New()
	hash.Write([]byte(a.Key))
	key = hex.EncodeToString(hash.Sum(nil))
	a.Key, a.SharedKey, a.Due, a.Phone = "", false, time.Time{}, false
	a.Text = channels.Indent(a.Text) // an approved text has lost what its card couldn't show
	content, err = a.Digest(hash)
	return key, content, err
}
