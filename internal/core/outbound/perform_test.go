package outbound

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/core/signalcli"
)

func TestOnlyADefiniteRefusalCountsAsNotSent(t *testing.T) {
	for err, want := range map[error]Status{
		signalcli.ErrUnreachable: Failed,
		fmt.Errorf("%w: %w", signalcli.ErrCutShort, context.DeadlineExceeded):    Failed,
		fmt.Errorf("%w: %w", signalcli.ErrUnreachable, context.DeadlineExceeded): Failed,
		signalcli.StatusError(http.StatusMisdirectedRequest):                     Failed,
		&signalcli.RPCError{Code: -1}:                                            Failed,
		&signalcli.RPCError{Code: -32602}:                                        Failed,

		context.DeadlineExceeded:                         Unknown,
		context.Canceled:                                 Unknown,
		io.ErrUnexpectedEOF:                              Unknown,
		signalcli.StatusError(http.StatusCreated):        Unknown,
		signalcli.StatusError(http.StatusGatewayTimeout): Unknown,
		&signalcli.RPCError{Code: -3}:                    Unknown,
		&signalcli.RPCError{Code: -32603}:                Unknown,
	} {
		result := classifyAttempt(signalcli.Sent{}, err, 1)

		assert.Equal(t, want, result.status, err)
		assert.Zero(t, result.retryAfter, err)
	}
}

func TestResultsAreJudgedAgainstWhoShouldHaveGotIt(t *testing.T) {
	got, deleted := signalcli.Result{Status: signalcli.Success}, signalcli.Result{Status: signalcli.Unregistered}
	captcha := signalcli.Result{Status: signalcli.RateLimited, RetryAfterSeconds: 3600, CaptchaToken: "token"}
	for name, tc := range map[string]struct {
		results    []signalcli.Result
		recipients int
		want       Status
	}{
		"a deleted account":      {[]signalcli.Result{got, deleted}, 2, Sent},
		"only deleted accounts":  {[]signalcli.Result{deleted}, 1, Failed},
		"alone in a group":       {nil, 0, Sent},
		"no results":             {nil, 2, Unknown},
		"too few results":        {[]signalcli.Result{got}, 2, Partial},
		"too few, and no good":   {[]signalcli.Result{deleted}, 2, Unknown},
		"a captcha for some":     {[]signalcli.Result{got, captcha, deleted}, 3, Partial},
		"a captcha for everyone": {[]signalcli.Result{captcha, deleted}, 2, Failed},
	} {
		result := classifyResults(signalcli.Sent{Results: tc.results}, tc.recipients)

		assert.Equal(t, tc.want, result.status, name)
		assert.Zero(t, result.retryAfter, name)
	}
}
