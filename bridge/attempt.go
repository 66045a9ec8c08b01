package bridge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
)

const (
	// callTimeout is a little under the minute after which hosts give up.
	callTimeout = 50 * time.Second
	// The daemon gets one send at a time, but one that hangs gives way after this.
	daemonPatience = 3 * time.Second
	// A rate limit up to maxPauseWait is waited out; a longer one is reported.
	maxPauseWait   = 10 * time.Second
	maxRateRetries = 2
)

// An attempt is what came of one step.
type attempt struct {
	status     Status
	sent       signalcli.Sent
	problem    string
	retryAfter time.Duration
	temporary  bool
}

func (a attempt) reason() string {
	if a.status == Unknown {
		return mayHaveBeenSent(a.problem)
	}
	return Refusal(errors.New(a.problem)).Reason
}

// try repeats a step only when Signal's rate limit surely kept it from everybody.
func (e *errand) try(ctx context.Context, s step) attempt {
	for retries := 0; ; retries++ {
		result := e.call(ctx, s)
		if result.status != Failed || result.retryAfter == 0 {
			return result
		}
		if result.retryAfter > maxPauseWait || retries == maxRateRetries {
			return rateLimited(result.retryAfter)
		}
		pause(ctx, result.retryAfter)
	}
}

func rateLimited(wait time.Duration) attempt {
	problem := fmt.Sprintf("this account is over Signal's rate limit; wait %d seconds", seconds(wait))
	return attempt{status: Failed, temporary: true, retryAfter: wait, problem: problem}
}

// call reads and sets the rate limit's pause during its turn, so that it binds the next in line.
func (e *errand) call(ctx context.Context, s step) attempt {
	b, log := e.bridge, e.account.log
	turn := b.lines.join(daemonLine)
	defer turn.leave()
	if turn.wait(ctx) == nil {
		limit, _ := log.RateLimit() // without the log, Signal will say it again
		if wait := time.Until(limit.PausedUntil); wait > maxPauseWait {
			return rateLimited(wait)
		} else if wait > 0 {
			pause(ctx, wait)
		}
	}
	if ctx.Err() != nil || b.sending.Err() != nil {
		return attempt{status: Failed, temporary: true, problem: "the call was cancelled"}
	}
	defer time.AfterFunc(daemonPatience, turn.leave).Stop()
	call, cancel := context.WithTimeout(b.sending, callTimeout)
	defer cancel()
	result := judgeAttempt(s.call(call, b.daemon.Load(), e.account.target(e.to)))
	if result.retryAfter > 0 {
		b.check("recording a rate limit", log.PauseSends(time.Now().Add(result.retryAfter)))
	}
	return result
}

// judgeAttempt goes by the per-recipient results. In doubt, a send may have gone out.
func judgeAttempt(sent signalcli.Sent, err error) attempt {
	switch {
	case errors.Is(err, signalcli.ErrUnreachable):
		const problem = "the signal-cli daemon is unreachable; try again later, and tell the operator if it lasts"
		return attempt{status: Failed, temporary: true, problem: problem}
	case signalcli.SurelyNotSent(err):
		return attempt{status: Failed, problem: err.Error() + "; correct that before trying again"}
	case errors.Is(err, context.DeadlineExceeded):
		return attempt{status: Unknown, problem: "the daemon did not answer in time"}
	case errors.Is(err, context.Canceled):
		return attempt{status: Unknown, problem: "the bridge shut down before the daemon answered"}
	case err != nil:
		return attempt{status: Unknown, problem: err.Error()}
	}
	result := attempt{status: Sent, sent: sent}
	reached, unsure := 0, false
	for _, r := range sent.Results {
		if r.Fate == signalcli.Success {
			reached++
			continue
		}
		unsure = unsure || r.Fate == signalcli.NetworkFailure
		result.problem, result.retryAfter = explain(r.Fate), max(result.retryAfter, r.RetryAfter)
	}
	switch {
	case reached == len(sent.Results):
	case reached > 0:
		result.status = Partial
	case unsure:
		result.status, result.problem = Unknown, explain(signalcli.NetworkFailure)
	default:
		result.status = Failed
	}
	return result
}

func explain(fate signalcli.Fate) string {
	switch fate {
	case signalcli.NetworkFailure:
		return "the daemon's network connection to Signal failed"
	case signalcli.Unregistered:
		return "the recipient is not registered on Signal; check the number"
	case signalcli.Untrusted:
		return "the recipient's safety number changed; ask the operator to verify and trust it in signal-cli"
	case signalcli.RateLimited:
		return "this account is over Signal's rate limit; wait before trying again"
	}
	return "Signal refused it (" + channels.OneLine(string(fate), 40) + "); try again later"
}
