package channels

import (
	"fmt"
	"slices"
	"strings"
)

// ParseChat reads a channel id, or the bare UUID or group id in one, and fails for any other text.
func ParseChat(s string) (ID, error) {
	if person, err := ParseUUID(s); err == nil {
		return Direct(person), nil
	}
	if group, err := ParseGroup(s); err == nil {
		return group, nil
	}
	return ParseID(s)
}

// A Pattern is a channel id, or the start of one followed by "*".
type Pattern string

// Patterns select the chats that any of them matches. None selects all.
type Patterns []Pattern

// ParsePatterns reads channel ids and patterns such as "signal:group:*". It fails at the first that is neither.
func ParsePatterns(list []string) (Patterns, error) {
	var patterns Patterns
	for _, s := range list {
		pattern, err := parsePattern(strings.TrimSpace(s))
		if err != nil {
			return nil, fmt.Errorf("%q is neither a channel id nor a pattern such as signal:group:*", OneLine(s, maxFileName))
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func parsePattern(s string) (Pattern, error) {
	if start, open := strings.CutSuffix(s, "*"); open && !strings.Contains(start, "*") {
		lower := strings.ToLower(start)
		if group, ok := cutPrefixFold(start, groupPrefix); ok {
			return Pattern(groupPrefix + group + "*"), nil
		} else if lower == "" || lower == "signal:" || strings.HasPrefix(lower, directPrefix) {
			return Pattern(lower + "*"), nil
		}
	}
	id, err := ParseChat(s)
	return Pattern(id), err
}

// Match reports whether the patterns select a chat.
func (p Patterns) Match(chat ID) bool {
	return len(p) == 0 || slices.ContainsFunc(p, func(pattern Pattern) bool {
		start, open := strings.CutSuffix(string(pattern), "*")
		return start == string(chat) || (open && strings.HasPrefix(string(chat), start))
	})
}
