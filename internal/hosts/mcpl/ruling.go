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

// A Standing sorts a host's many answers by what to do next.
type Standing int

// The standings of a [Ruling].
const (
	Accepted     Standing = iota // also one that the host already had
	Unregistered                 // register the channel, and send once more
	TooLarge                     // send once more, without media
	Invalid                      // never send it again
	Unauthorized                 // wait for a new policy
	Transient                    // back off, and send it again
)

// A Ruling is a host's word on one message or channel.
type Ruling struct {
	Standing   Standing
	Reason     string
	RetryAfter time.Duration
}

// advice is what RFC-013 adds to a refusal, in a result or an error's data.
type advice struct {
	Refusal      string `json:"refusal"`
	Retryable    *bool  `json:"retryable"`
	RetryAfterMs int64  `json:"retryAfterMs"`
}

type itemResult struct {
	advice
	ID        string `json:"id"`
	MessageID string `json:"messageId"`
	Accepted  *bool  `json:"accepted"`
	Reason    string `json:"reason"`
}

func (r itemResult) id() string { return cmp.Or(r.MessageID, r.ID) }

type itemResults struct {
	itemResult
	Results []itemResult `json:"results"`
}

// rulings returns one ruling for each id, from the result or the error of a call.
func (r itemResults) rulings(ids []string, err error) ([]Ruling, error) {
	all := r.ruling() // 0.4 hosts list no results
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		// An error about a batch may be about just one of its messages.
		all = errorRuling(refusal)
		if len(ids) > 1 && all.Standing != Unauthorized && all.Standing != Unregistered {
			all.Standing = Transient
		}
	} else if err != nil {
		return nil, err
	}
	listed := map[string]Ruling{}
	if err == nil && r.Results != nil {
		all = Ruling{Standing: Transient, Reason: "the host's answer left it out"}
		for _, result := range r.Results {
			listed[result.id()] = result.ruling()
		}
	}
	rulings := make([]Ruling, len(ids))
	for i, id := range ids {
		ruling, found := listed[id]
		if !found {
			ruling = all
		}
		rulings[i] = ruling
	}
	return rulings, nil
}

func (r itemResult) ruling() Ruling {
	if r.Accepted == nil || *r.Accepted {
		return Ruling{}
	}
	standing := Transient
	switch reason := strings.ToLower(r.Reason); {
	case reason == "duplicate":
		standing = Accepted
	case reason == "" || strings.HasPrefix(reason, "unknown channel"):
		standing = Unregistered
	case strings.HasPrefix(reason, "coalesce_invalid"):
		standing = TooLarge // what some hosts say of large content
	case strings.HasPrefix(reason, "empty_content"), strings.HasPrefix(reason, "invalid channel/message identity"),
		strings.HasPrefix(reason, "not admitted on this host"):
		standing = Invalid
	}
	return r.advise(standing, cmp.Or(r.Reason, r.Refusal, "refused without a reason"))
}

func errorRuling(err *jsonrpc.Error) Ruling {
	standing := Transient
	switch err.Code {
	case CodeUnknownChannel:
		standing = Unregistered
	case jsonrpc.CodeInvalidParams:
		standing = Invalid
	case CodeSetDisabled, CodeDenied, CodeUnknownSet, CodeNotPermitted:
		standing = Unauthorized
	}
	var data advice
	_ = json.Unmarshal(err.Data, &data) // most errors have none
	return data.advise(standing, fmt.Sprintf("error %d: %s", err.Code, err.Message))
}

// advise lets a host's explicit advice overrule what its words suggest.
func (a advice) advise(standing Standing, reason string) Ruling {
	switch a.Refusal {
	case "duplicate":
		standing = Accepted
	case "unknown_channel":
		standing = Unregistered
	case "too_large":
		standing = TooLarge
	case "invalid":
		standing = Invalid
	case "unavailable":
		standing = Transient
	case "not_permitted":
		// In a result it is about this message, which a new policy wouldn't change.
		if standing != Unauthorized {
			standing = Invalid
		}
	}
	if a.Retryable != nil && *a.Retryable && standing == Invalid {
		standing = Transient
	} else if a.Retryable != nil && !*a.Retryable && standing == Transient {
		standing = Invalid
	}
	const maxRetryAfterMs = 5 * 60 * 1000 // ten attempts stay within the hour for which hosts know a repeat
	return Ruling{standing, reason, time.Duration(min(max(a.RetryAfterMs, 0), maxRetryAfterMs)) * time.Millisecond}
}
