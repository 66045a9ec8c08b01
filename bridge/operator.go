package bridge

import (
	"context"
	"errors"

	"signal-mcpl/channels"
)

// DaemonVersion asks the daemon, and so shows whether it can be reached.
func (b *Bridge) DaemonVersion(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	version, err := b.daemon.Load().Version(ctx)
	return channels.OneLine(version, 40), err
}

// Retry lifts a rate limit's pause, queues again what hosts would not take, and
// returns how many entries that is.
func (b *Bridge) Retry() (int, error) {
	defer b.arrived.notify()
	log := b.account().log
	if err := log.ResumeSends(); err != nil {
		return 0, err
	}
	return log.Retry()
}

// SubmitCaptcha implements [backstage.Access].
func (in insider) SubmitCaptcha(ctx context.Context, solution string) error {
	log := in.bridge.account().log
	limit, err := log.RateLimit()
	if err != nil {
		return err
	}
	if limit.CaptchaToken == "" {
		return errors.New("no send has met a captcha in the last day; send again to get one, " +
			"or run signal-mcpl retry to lift a rate limit's pause")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := in.bridge.daemon.Load().SubmitCaptcha(ctx, limit.CaptchaToken, solution); err != nil {
		return err
	}
	return errors.Join(log.ClearCaptcha(), log.ResumeSends())
}

// Forget erases a chat from the log and the names file, and returns how many
// entries it had. A new message brings the chat back.
func (b *Bridge) Forget(ctx context.Context, chat channels.ID) (erased int, err error) {
	a := b.account()
	for {
		if !pause(ctx, lockGap) {
			return erased, ctx.Err()
		}
		some, err := a.log.Forget(chat)
		if err != nil {
			return erased, err
		}
		if some == 0 {
			break
		}
		erased += some
	}
	b.sync(a)
	if b.names != nil {
		if err := b.names.Remove(chat); err != nil {
			return erased, err
		}
	}
	return erased, b.purge(ctx)
}

// purge returns once the log's files hold nothing of what was erased.
func (b *Bridge) purge(ctx context.Context) error {
	for {
		more, err := b.db.Wipe()
		if err != nil {
			return err
		}
		if !more {
			break
		}
		if !pause(ctx, lockGap) {
			return ctx.Err()
		}
	}
	for {
		if done, err := b.db.Scrub(); done || err != nil {
			return err
		}
		if !pause(ctx, storeRetry) {
			return errors.New("the chat is erased, but old pages are still in the write-ahead log; run this again")
		}
	}
}
