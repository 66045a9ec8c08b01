package signalcli

import (
	"context"
	"errors"
	"strings"
)

// CaptchaPage is where a person solves a captcha.
const CaptchaPage = "https://signalcaptchas.org/challenge/generate.html"

// ErrCaptchaRejected means that Signal did not take a solution.
var ErrCaptchaRejected = errors.New("the solution was rejected: it may be too old, used already, " +
	"or solved from another IP address than the daemon's; solve a new one at " + CaptchaPage)

// SubmitCaptcha answers the captcha whose token a send's [Result] gave. It
// returns [ErrCaptchaRejected] for a wrong solution.
func (c *Client) SubmitCaptcha(ctx context.Context, token, solution string) error {
	_, err := call[struct{}](ctx, c, "submitRateLimitChallenge", struct {
		onAccount
		Token    string `json:"challenge"`
		Solution string `json:"captcha"`
	}{c.on(), token, solution})
	if rpc, ok := errors.AsType[*RPCError](err); ok && (rpc.Code == codeCaptchaRejected || strings.Contains(rpc.Message, "[428]")) {
		return ErrCaptchaRejected
	}
	return err
}
