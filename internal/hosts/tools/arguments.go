package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"signal-mcpl/channels"
)

// WithoutNulls drops the arguments that are null, which is how some models leave one out.
func WithoutNulls(arguments json.RawMessage) json.RawMessage {
	var named map[string]json.RawMessage
	if json.Unmarshal(arguments, &named) != nil {
		return arguments // for the schema to refuse
	}
	given := len(named)
	maps.DeleteFunc(named, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	if len(named) == given {
		return arguments
	}
	return encode(named)
}

// A scalar is a string, or a number as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// A messageID is a message's id, given as a string or a number.
type messageID channels.Timestamp

func (id *messageID) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if text == "" {
		return nil
	}
	timestamp, err := channels.ParseTimestamp(text)
	*id = messageID(timestamp)
	return err
}

// ParseMoment reads a message id, an RFC 3339 time, or a date, which starts at
// midnight UTC. Nothing reads as zero.
func ParseMoment(s string) (channels.Timestamp, error) {
	if s = strings.TrimSpace(s); s == "" {
		return 0, nil
	}
	if id, err := channels.ParseTimestamp(s); err == nil {
		return id, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, strings.ToUpper(s)); err == nil {
			return channels.Timestamp(max(t.UnixMilli(), 1)), nil
		}
	}
	return 0, fmt.Errorf("%q is neither a message id nor a time such as 2026-03-01 or 2026-03-01T09:00:00Z", channels.OneLine(s, 40))
}

// optionalChat reads a channel id that may be left out.
func optionalChat(s string) (channels.ID, error) {
	if strings.TrimSpace(s) == "" {
		return "", nil
	}
	return channels.ParseChat(s)
}

const (
	// DefaultTimeout is under the minute after which hosts end a call.
	DefaultTimeout = 50 * time.Second
	maxTimeout     = time.Hour
)

// A timeout is a number of seconds that may be left out, and may be zero.
type timeout struct {
	given  bool
	length time.Duration
}

func (t *timeout) UnmarshalJSON(data []byte) error {
	var seconds float64
	if json.Unmarshal(data, &seconds) != nil || seconds < 0 || seconds > maxTimeout.Seconds() {
		return errors.New("timeoutSeconds must be from 0 to 3600")
	}
	*t = timeout{true, time.Duration(seconds * float64(time.Second))}
	return nil
}

func (t timeout) duration() time.Duration {
	if t.given {
		return t.length
	}
	return DefaultTimeout
}

// pageLimit reads how many items a page may have.
func pageLimit(limit int) (int, error) {
	const usual, most = 20, 200
	switch {
	case limit < 0:
		return 0, errors.New("limit must be 1 or more")
	case limit == 0:
		return usual, nil
	}
	return min(limit, most), nil
}
