package channels

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/google/uuid"
)

// A UUID names a Signal account. It is always lower case.
type UUID string

// ParseUUID reads a UUID in either letter case, and fails for any other text.
func ParseUUID(s string) (UUID, error) {
	s = strings.TrimSpace(s)
	id, err := uuid.Parse(s)
	if err != nil || !strings.EqualFold(s, id.String()) {
		return "", fmt.Errorf("%q is not a UUID", s)
	}
	return UUID(id.String()), nil
}

// shortLength is that of the piece of an id that tells namesakes apart.
const shortLength = 8

func short(id string) string { return id[:min(len(id), shortLength)] }

// An ID names a chat: "signal:dm:<uuid>" or "signal:group:<base64 id>".
type ID string

const (
	directPrefix = "signal:dm:"
	groupPrefix  = "signal:group:"
)

// Direct returns the id of the direct chat with a person.
func Direct(person UUID) ID { return ID(directPrefix + person) }

// ParseID reads a channel id. Letter case matters only inside a group's id. It fails for any other text.
func ParseID(s string) (ID, error) {
	s = strings.TrimSpace(s)
	if rest, ok := cutPrefixFold(s, directPrefix); ok {
		person, err := ParseUUID(rest)
		if err != nil {
			return "", fmt.Errorf("%q is not a channel id: a direct chat is named by a UUID", s)
		}
		return Direct(person), nil
	}
	if _, ok := cutPrefixFold(s, groupPrefix); ok {
		return ParseGroup(s)
	}
	return "", fmt.Errorf("%q is not a channel id: expected signal:dm:<uuid> or signal:group:<id>", s)
}

// ParseGroup reads a group's base64 id, bare or after "group:" or "signal:group:", and fails for any other text.
func ParseGroup(s string) (ID, error) {
	s = strings.TrimSpace(s)
	id, _ := cutPrefixFold(s, "signal:")
	id, _ = cutPrefixFold(id, "group:")
	id = strings.TrimSpace(id)
	raw, err := base64.StdEncoding.DecodeString(id)
	// Legacy groups have 16 bytes. The decoder skips line breaks, so compare the round trip.
	if err != nil || (len(raw) != 32 && len(raw) != 16) || base64.StdEncoding.EncodeToString(raw) != id {
		return "", fmt.Errorf("%q is not a group id: expected 44 characters of base64, ending in =", s)
	}
	return ID(groupPrefix + id), nil
}

// IsGroup reports whether id names a group.
func (id ID) IsGroup() bool { return strings.HasPrefix(string(id), groupPrefix) }

// IsNumber reports whether id is a phone number, which stands for a direct chat until its person's UUID is known.
func (id ID) IsNumber() bool { return strings.HasPrefix(string(id), "+") }

// Group returns a group's base64 id, or "" for a direct chat.
func (id ID) Group() string { return id.after(groupPrefix) }

// Person returns the other side of a direct chat, or "" for a group.
func (id ID) Person() UUID { return UUID(id.after(directPrefix)) }

func (id ID) after(prefix string) string {
	if rest, ok := strings.CutPrefix(string(id), prefix); ok {
		return rest
	}
	return ""
}

func cutPrefixFold(s, prefix string) (string, bool) {
	if len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix) {
		return s[len(prefix):], true
	}
	return s, false
}

// A Person is a Signal account. Number and Name are empty when unknown.
type Person struct {
	UUID   UUID   `json:"uuid,omitempty"`
	Number string `json:"number,omitempty"`
	Name   string `json:"name,omitempty"`
}

// Is reports whether p and other share a UUID or, where one lacks it, a number.
func (p Person) Is(other Person) bool {
	if p.UUID != "" && other.UUID != "" {
		return p.UUID == other.UUID
	}
	return p.Number != "" && p.Number == other.Number
}
