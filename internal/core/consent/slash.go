package consent

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/inbound"
)

const (
	maxSubjectChars = 200
	maxMute         = 365 * 24 * time.Hour
	// punctuation is what people and phones put around a word.
	punctuation = `.,:;!?…。"'“”„‘’«»`
)

var (
	// reportVerbs change nothing.
	reportVerbs = []string{"chats", "status", "help"}
	slashVerbs  = append([]string{"allow", "block", "watch", "active", "mute", "unmute"}, reportVerbs...)
)

// A slashCommand is an owner's command about chats, such as "/allow Sam".
type slashCommand struct {
	Verb    string `json:"verb"`
	Subject string `json:"subject,omitempty"`
}

// readSlashCommand reads the words of a new message in the author's own direct chat.
func readSlashCommand(a inbound.Arrival) (slashCommand, bool) {
	if a.Kind != channels.KindMessage || a.Story != nil || a.Channel.Person() != a.Author {
		return slashCommand{}, false
	}
	return parseSlashCommand(a.Body.Plain)
}

func parseSlashCommand(text string) (slashCommand, bool) {
	text = strings.TrimLeftFunc(text, isBlank)
	slash, size := utf8.DecodeRuneInString(text)
	if slash != '/' && slash != '／' {
		return slashCommand{}, false
	}
	text = strings.TrimLeft(text[size:], " \u00a0") // a keyboard may add one after a symbol
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	verb := strings.ToLower(strings.TrimSuffix(text, rest))
	subject := strings.TrimLeftFunc(rest, isPadding)
	if !slices.Contains(slashVerbs, verb) || (subject == rest && rest != "" && rest[0] != '+') {
		return slashCommand{}, false
	}
	return slashCommand{verb, channels.OneLine(strings.Join(strings.Fields(strings.TrimRightFunc(subject, isPadding)), " "), maxSubjectChars)}, true
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func isPadding(r rune) bool { return isBlank(r) || strings.ContainsRune(punctuation, r) }

var lastDuration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|\s)(?:for\s)?((?:\d+(?:[.,]\d+)?\s?(?:weeks?|w|days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)\s?)+)$`)
})

var durationTerm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\d.]+)\s?([a-z])`) })

// cutDuration takes a length of time, such as "2h" or "for 1 hour 30 min", off
// the end of a text. It returns zero if there is none, and fails if it is out of range.
func cutDuration(text string) (before string, length time.Duration, err error) {
	match := lastDuration().FindStringSubmatchIndex(text)
	if match == nil {
		return text, 0, nil
	}
	units := map[string]time.Duration{"w": 7 * 24 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
	var seconds float64
	for _, term := range durationTerm().FindAllStringSubmatch(strings.ToLower(strings.ReplaceAll(text[match[2]:], ",", ".")), -1) {
		count, _ := strconv.ParseFloat(term[1], 64) // the pattern lets only numbers through
		seconds += count * units[term[2]].Seconds()
	}
	before = strings.TrimRightFunc(text[:match[0]], isPadding)
	if seconds < 1 || seconds > maxMute.Seconds() {
		return before, 0, errors.New("a mute lasts from a second to a year; without a time, it lasts until /unmute")
	}
	return before, time.Duration(seconds) * time.Second, nil
}
