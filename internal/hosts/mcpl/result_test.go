package mcpl_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/hosts/mcpl"
)

// deliver returns the results for messages, given the host's answer to their request.
func deliver(t *testing.T, answer string, ids ...string) []mcpl.Result {
	t.Helper()
	h := connect(t)
	h.answerNext(answer)
	var messages []mcpl.Message
	for _, id := range ids {
		messages = append(messages, mcpl.Message{MessageID: id})
	}
	results, err := h.conn.Deliver(t.Context(), messages)
	require.NoError(t, err)
	require.Len(t, results, len(ids))
	return results
}

func push(t *testing.T, answer string) mcpl.Result {
	t.Helper()
	h := connect(t)
	h.answerNext(answer)
	results, err := h.conn.Push(t.Context(), mcpl.Event{})
	require.NoError(t, err)
	require.Len(t, results, 1)
	return results[0]
}

func TestRefusalsAreSortedByWhatToDoNext(t *testing.T) {
	for fields, want := range map[string]mcpl.Status{
		`"reason":"unknown channel: signal:dm:x"`: mcpl.Unregistered,
		`"reason":""`:                                   mcpl.Unregistered,
		`"reason":"duplicate"`:                          mcpl.Accepted,
		`"reason":"empty_content"`:                      mcpl.Invalid,
		`"reason":"invalid channel/message identity"`:   mcpl.Invalid,
		`"reason":"not admitted on this host: a list"`:  mcpl.Invalid,
		`"reason":"coalesce_invalid"`:                   mcpl.TooLarge, // permanent, unless there is media to leave out
		`"reason":"the framework is stopping"`:          mcpl.Transient,
		`"reason":"failed to persist"`:                  mcpl.Transient,
		`"refusal":"invalid"`:                           mcpl.Invalid,
		`"refusal":"not_permitted"`:                     mcpl.Invalid,
		`"refusal":"unknown_channel","reason":"gone"`:   mcpl.Unregistered,
		`"refusal":"unavailable"`:                       mcpl.Transient,
		`"refusal":"too_large"`:                         mcpl.TooLarge,
		`"refusal":"duplicate","reason":"seen already"`: mcpl.Accepted,
		`"retryable":true,"reason":"empty_content"`:     mcpl.Transient,
		`"retryable":false,"reason":"failed to store"`:  mcpl.Invalid,
	} {
		t.Run(fields, func(t *testing.T) {
			assert.Equal(t, want, deliver(t, `"result":{"results":[{"messageId":"1","accepted":false,`+fields+`}]}`, "1")[0].Status)
			assert.Equal(t, want, push(t, `"result":{"accepted":false,`+fields+`}`).Status)
		})
	}
}

func TestErrorsAreSortedByWhatToDoNext(t *testing.T) {
	for fields, want := range map[string]struct{ alone, inBatch mcpl.Status }{
		`"code":-32023`: {mcpl.Unregistered, mcpl.Unregistered},
		`"code":-32602`: {mcpl.Invalid, mcpl.Transient}, // it may be about just one of them
		`"code":-32001`: {mcpl.Unauthorized, mcpl.Unauthorized},
		`"code":-32002`: {mcpl.Unauthorized, mcpl.Unauthorized},
		`"code":-32003`: {mcpl.Unauthorized, mcpl.Unauthorized},
		`"code":-32017`: {mcpl.Unauthorized, mcpl.Unauthorized},
		`"code":-32000`: {mcpl.Transient, mcpl.Transient},
		`"code":-32603`: {mcpl.Transient, mcpl.Transient},

		`"code":-32000,"data":"some words"`:                {mcpl.Transient, mcpl.Transient},
		`"code":-32000,"data":{"refusal":"too_large"}`:     {mcpl.TooLarge, mcpl.Transient},
		`"code":-32000,"data":{"refusal":"duplicate"}`:     {mcpl.Accepted, mcpl.Transient},
		`"code":-32017,"data":{"refusal":"not_permitted"}`: {mcpl.Unauthorized, mcpl.Unauthorized},
	} {
		t.Run(fields, func(t *testing.T) {
			answer := `"error":{"message":"no",` + fields + `}`

			assert.Equal(t, want.alone, push(t, answer).Status)
			assert.Equal(t, want.alone, deliver(t, answer, "1")[0].Status)
			assert.Equal(t, want.inBatch, deliver(t, answer, "1", "2")[1].Status)
		})
	}
}

func TestResultsAreMatchedByID(t *testing.T) {
	results := deliver(t, `"result":{"results":[{"messageId":"3","accepted":true},`+
		`{"messageId":"1","accepted":false,"reason":"empty_content"}]}`, "1", "2", "3")

	assert.Equal(t, []mcpl.Result{
		{Status: mcpl.Invalid, Reason: "empty_content"},
		{Status: mcpl.Transient, Reason: "the host's answer left it out"},
		{Status: mcpl.Accepted},
	}, results)
}

func TestAnswerWithoutResultsAcceptsAll(t *testing.T) {
	for _, result := range []string{`{}`, `true`, `null`} {
		assert.Equal(t, make([]mcpl.Result, 2), deliver(t, `"result":`+result, "1", "2"), result)
	}
}

func TestRetryDelayIsHonouredWithinBounds(t *testing.T) {
	for millis, want := range map[string]time.Duration{"1500": 1500 * time.Millisecond, "-1": 0, "86400000": 5 * time.Minute} {
		assert.Equal(t, want, push(t, `"result":{"accepted":false,"refusal":"unavailable","retryAfterMs":`+millis+`}`).RetryAfter)
	}
}

func TestNoAnswerIsNoResult(t *testing.T) {
	h := connect(t)
	h.workers.Go(func() {
		<-h.received
		h.input.Close()
	})

	_, err := h.conn.Deliver(t.Context(), []mcpl.Message{{MessageID: "1"}})

	assert.ErrorIs(t, err, mcpl.ErrClosed)
}
