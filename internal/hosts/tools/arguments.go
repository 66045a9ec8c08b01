package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"signal-mcpl/channels"
)

// A messageID is a message's id.
type messageID channels.Timestamp

func (id *messageID) UnmarshalText(text []byte) error {
	timestamp, err := parseMessageID(string(text))
	*id = messageID(timestamp)
	return err
}

// parseMessageID also takes an id as a float, or with the words of its line around it.
func parseMessageID(text string) (channels.Timestamp, error) {
	text = strings.TrimPrefix(excerptOf(text), "id ")
	if number, ok := parseWhole(text); ok {
		text = strconv.FormatInt(number, 10)
	}
	if text == "" || text == "0" {
		return 0, nil
	}
	return channels.ParseTimestamp(text)
}

// ParseIDOrTime reads a message id, an RFC 3339 time, or a date, which starts at
// midnight UTC. Nothing reads as zero.
func ParseIDOrTime(s string) (channels.Timestamp, error) {
	if id, err := parseMessageID(s); err == nil {
		return id, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, strings.ToUpper(excerptOf(s))); err == nil {
			return channels.Timestamp(max(t.UnixMilli(), 1)), nil
		}
	}
	return 0, fmt.Errorf("%q is neither a message id nor a time such as 2026-03-01 or 2026-03-01T09:00:00Z", excerptOf(s))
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

func (t *timeout) UnmarshalText(text []byte) error {
	seconds, ok := parseNumber(string(text))
	if !ok || seconds < 0 || seconds > maxTimeout.Seconds() {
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
	if limit < 0 {
		return 0, errors.New("limit must be 1 or more")
	}
	return min(cmp.Or(limit, usual), most), nil
}
