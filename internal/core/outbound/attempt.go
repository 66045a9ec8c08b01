package outbound

import (
	"context"
	"errors"
	"fmt"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

const (
	// callTimeout is a little under the minute after which hosts give up.
	callTimeout = 50 * time.Second
	// The daemon gets one lookup and one send at a time, but no chat waits for another's longer than this.
	slowCall = time.Second
	// A rate limit up to maxPauseWait is waited out; a longer one is reported.
	maxPauseWait   = 10 * time.Second
	maxRateRetries = 2
	// captchaTTL is how long a captcha's token is kept, if no send gets through first.
	captchaTTL = 24 * time.Hour
)

// An attempt is what came of one step.
type attempt struct {
	status     Status
	sent       signalcli.Sent
	problem    string
	retryAfter time.Duration
	temporary  bool
	// captchaToken is set if a captcha kept it from somebody.
	captchaToken string
	// unreported is how many recipients the daemon said nothing of.
	unreported int
}

func (a attempt) reason() string {
	if a.status == Unknown {
		return mayHaveBeenSent(a.problem)
	}
	return Refusal(errors.New(a.problem)).Reason
}

// try repeats a step only when Signal's rate limit surely kept it from everybody.
func (op *sendOp) try(ctx context.Context, s step) attempt {
	for retries := 0; ; retries++ {
		result := op.call(ctx, s)
		if result.status != Failed || result.retryAfter == 0 || result.captchaToken != "" {
			return result
		}
		if result.retryAfter > maxPauseWait || retries == maxRateRetries {
			return rateLimited(result.retryAfter)
		}
		async.Sleep(ctx, result.retryAfter)
	}
}

func rateLimited(wait time.Duration) attempt {
	problem := fmt.Sprintf("this account is over Signal's rate limit; wait %d seconds", seconds(wait))
	return attempt{status: Failed, temporary: true, retryAfter: wait, problem: problem}
}

// call reads and sets the rate limit's pause during its turn, so that it binds the next send.
func (op *sendOp) call(ctx context.Context, s step) attempt {
	log := op.view.Log
	slot := op.service.queues.join(daemonQueue)
	defer slot.leave()
	var limit store.RateLimit
	if async.SleepUnless(ctx, slot.first, slowCall) {
		limit, _ = log.RateLimit() // without the log, Signal will say it again
		if wait := time.Until(limit.PausedUntil); wait > maxPauseWait {
			return rateLimited(wait)
		} else if wait > 0 {
			async.Sleep(ctx, wait)
		}
	}
	if ctx.Err() != nil || op.service.sending.Err() != nil {
		return attempt{status: Failed, temporary: true, problem: "the call was cancelled"}
	}
	if err := op.checkModes(); err != nil { // again, after the wait for its turn
		return attempt{status: Failed, problem: err.Error()}
	}
	defer time.AfterFunc(slowCall, slot.leave).Stop()
	call, cancel := context.WithTimeout(op.service.sending, callTimeout)
	defer cancel()
	sent, err := op.send(call, s)
	result := classifyAttempt(sent, err, op.recipients)
	if result.retryAfter > 0 {
		op.logger.LogIfError("recording a rate limit", log.PauseSends(time.Now().Add(result.retryAfter)))
	}
	if result.captchaToken != "" {
		op.logger.LogIfError("recording a captcha", log.RecordCaptcha(op.to.key(), result.captchaToken, time.Now().Add(captchaTTL)))
	} else if result.status == Sent && len(sent.Results) > 0 && limit.CaptchaChat == op.to.key() {
		op.logger.LogIfError("recording a solved captcha", log.ClearCaptcha()) // somebody solved it on the phone
	}
	return result
}

func (op *sendOp) send(ctx context.Context, s step) (signalcli.Sent, error) {
	if op.action.Verb.changesGroup() {
		return op.changeGroup(ctx)
	}
	return op.view.Daemon().Send(ctx, op.to.target(op.view), s)
}

// classifyAttempt says what became of a call that was meant for some recipients. In doubt, it may have gone out.
func classifyAttempt(sent signalcli.Sent, err error, recipients int) attempt {
	switch {
	case errors.Is(err, signalcli.ErrUnreachable):
		const problem = "the signal-cli daemon is unreachable; try again later, and tell the operator if it lasts"
		return attempt{status: Failed, temporary: true, problem: problem}
	case errors.Is(err, signalcli.ErrCutShort):
		return attempt{status: Failed, temporary: true, problem: err.Error() + "; try again later"}
	case errors.Is(err, signalcli.ErrUpload):
		return attempt{status: Failed, problem: err.Error() + "; try again later"}
	case signalcli.SurelyNotSent(err):
		return attempt{status: Failed, problem: err.Error() + "; correct that before trying again"}
	case errors.Is(err, context.DeadlineExceeded):
		return attempt{status: Unknown, problem: "the daemon did not answer in time"}
	case errors.Is(err, context.Canceled):
		return attempt{status: Unknown, problem: "the bridge shut down before the daemon answered"}
	case err != nil:
		return attempt{status: Unknown, problem: err.Error()}
	}
	return classifyResults(sent, recipients)
}

func classifyResults(sent signalcli.Sent, recipients int) attempt {
	result := attempt{status: Sent, sent: sent, unreported: max(0, recipients-len(sent.Results))}
	reached, deleted, unsure := 0, 0, false
	for _, r := range sent.Results {
		switch r.Status {
		case signalcli.Success:
			reached++
			continue
		case signalcli.Unregistered:
			deleted++
		case signalcli.NetworkFailure:
			unsure = true
		}
		if result.problem == "" || r.Status != signalcli.Unregistered {
			result.problem = explain(r)
		}
		// A captcha may stand in the way of only some people, so it pauses nothing.
		if r.CaptchaToken != "" {
			result.captchaToken = r.CaptchaToken
		} else {
			result.retryAfter = max(result.retryAfter, time.Duration(r.RetryAfterSeconds)*time.Second)
		}
	}
	switch {
	// A deleted account stays in its groups, and nobody is there to miss a message.
	case result.unreported == 0 && reached+deleted == len(sent.Results) && (reached > 0 || deleted == 0):
	case reached > 0:
		result.status = Partial
	case unsure:
		result.status, result.problem = Unknown, explain(signalcli.Result{Status: signalcli.NetworkFailure})
	case result.unreported > 0:
		result.status, result.problem = Unknown, "the daemon did not say that it reached anybody"
	case result.captchaToken != "":
		result.status, result.problem = Failed, captchaAdvice(result.captchaToken)
	default:
		result.status = Failed
	}
	return result
}

func captchaAdvice(token string) string {
	return "Signal wants a captcha solved first (token " + channels.OneLine(token, 200) + "); ask the operator to solve one at " +
		signalcli.CaptchaPage + " and run signal-mcpl captcha 'signalcaptcha://…'; sends to other people may still work"
}

func explain(r signalcli.Result) string {
	if r.CaptchaToken != "" {
		return "Signal wants a captcha solved first"
	}
	switch r.Status {
	case signalcli.NetworkFailure:
		return "the daemon's network connection to Signal failed"
	case signalcli.Unregistered:
		return "the recipient is not registered on Signal; check the number"
	case signalcli.Untrusted:
		return "the recipient's safety number changed; ask the operator to verify it with signal-mcpl trust"
	case signalcli.RateLimited:
		return "this account is over Signal's rate limit; wait before trying again"
	}
	return "Signal refused it (" + channels.OneLine(string(r.Status), 40) + "); try again later"
}
