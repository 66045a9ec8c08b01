package mcpl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A Status sorts a host's many answers by what to do next.
type Status int

// The statuses of a [Result].
const (
	Accepted     Status = iota // also one that the host already had
	Unregistered               // register the channel, and send once more
	TooLarge                   // send once more, without media
	Invalid                    // never send it again
	Unauthorized               // wait for a new policy
	Transient                  // back off, and send it again
)

// A Result is a host's answer to one message or channel.
type Result struct {
	Status     Status
	Reason     string
	RetryAfter time.Duration
}

// refusalDetails are what RFC-013 adds to a refusal, in a result or an error's data.
type refusalDetails struct {
	Refusal      string `json:"refusal"`
	Retryable    *bool  `json:"retryable"`
	RetryAfterMs int64  `json:"retryAfterMs"`
}

type wireResult struct {
	refusalDetails
	ID        string `json:"id"`
	MessageID string `json:"messageId"`
	Accepted  *bool  `json:"accepted"`
	Reason    string `json:"reason"`
}

type wireResults struct {
	wireResult
	Results []wireResult `json:"results"`
}

// results returns one result for each id, from the result or the error of a call.
func (r wireResults) results(ids []string, err error) ([]Result, error) {
	all := r.result() // 0.4 hosts list no results
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		// An error about a batch may be about just one of its messages.
		all = errorResult(refusal)
		if len(ids) > 1 && all.Status != Unauthorized && all.Status != Unregistered {
			all.Status = Transient
		}
	} else if err != nil {
		return nil, err
	}
	listed := map[string]Result{}
	if err == nil && r.Results != nil {
		all = Result{Status: Transient, Reason: "the host's answer left it out"}
		for _, result := range r.Results {
			listed[cmp.Or(result.MessageID, result.ID)] = result.result()
		}
	}
	results := make([]Result, len(ids))
	for i, id := range ids {
		result, found := listed[id]
		if !found {
			result = all
		}
		results[i] = result
	}
	return results, nil
}

func (r wireResult) result() Result {
	if r.Accepted == nil || *r.Accepted {
		return Result{}
	}
	status := Transient
	switch reason := strings.ToLower(r.Reason); {
	case reason == "duplicate":
		status = Accepted
	case reason == "" || strings.HasPrefix(reason, "unknown channel"):
		status = Unregistered
	case strings.HasPrefix(reason, "coalesce_invalid"):
		status = TooLarge // what some hosts say of large content
	case strings.HasPrefix(reason, "empty_content"), strings.HasPrefix(reason, "invalid channel/message identity"),
		strings.HasPrefix(reason, "not admitted on this host"):
		status = Invalid
	}
	return r.apply(status, cmp.Or(r.Reason, r.Refusal, "refused without a reason"))
}

func errorResult(err *jsonrpc.Error) Result {
	status := Transient
	switch err.Code {
	case CodeUnknownChannel:
		status = Unregistered
	case jsonrpc.CodeInvalidParams:
		status = Invalid
	case CodeSetDisabled, CodeDenied, CodeUnknownSet, CodeNotPermitted:
		status = Unauthorized
	}
	var data refusalDetails
	_ = json.Unmarshal(err.Data, &data) // most errors have none
	return data.apply(status, fmt.Sprintf("error %d: %s", err.Code, err.Message))
}

var refusalCodes = map[string]Status{
	"duplicate": Accepted, "unknown_channel": Unregistered, "too_large": TooLarge,
	"invalid": Invalid, "not_permitted": Invalid, "unavailable": Transient,
}

// apply lets a host's explicit refusal code overrule what its reason suggests.
func (d refusalDetails) apply(status Status, reason string) Result {
	// In a result, not_permitted is about this message, which a new policy wouldn't change.
	if coded, known := refusalCodes[d.Refusal]; known && (d.Refusal != "not_permitted" || status != Unauthorized) {
		status = coded
	}
	if d.Retryable != nil && *d.Retryable && status == Invalid {
		status = Transient
	} else if d.Retryable != nil && !*d.Retryable && status == Transient {
		status = Invalid
	}
	const maxRetryAfterMs = 5 * 60 * 1000 // ten attempts stay within the hour for which hosts know a repeat
	return Result{status, reason, time.Duration(min(max(d.RetryAfterMs, 0), maxRetryAfterMs)) * time.Millisecond}
}
