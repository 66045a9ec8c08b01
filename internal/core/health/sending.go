package health

import (
	"time"

	"signal-mcpl/internal/core/signalcli"
)

func (f Facts) sendingProblems() (problems []Problem) {
	limit := f.Log.RateLimit
	if limit.CaptchaToken != "" {
		problems = append(problems, Problem{
			Code: CaptchaRequired, BlocksSending: true, Partial: true,
			Cause: "Signal wants a captcha solved, and until then refuses sends to some people",
			Fix:   "solve one at " + signalcli.CaptchaPage + ", and run `signal-mcpl captcha 'signalcaptcha://…'` with its link",
		})
	}
	if !limit.PausedUntil.IsZero() {
		problems = append(problems, Problem{
			Code: RateLimited, BlocksSending: true,
			Cause: "Signal's rate limit has paused all sends until " + limit.PausedUntil.UTC().Format(time.RFC3339),
			Fix:   "wait, or lift the pause with `signal-mcpl retry`",
		})
	}
	return problems
}
