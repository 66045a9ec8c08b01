package contacts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"signal-mcpl/channels"
)

// The length of an international number, with its country code.
const (
	minDigits           = 7
	maxDigits           = 15
	northAmericanDigits = 11
)

// trunkZeroCodes are common country codes whose numbers are dialled with a leading 0 at home
// and never with one from abroad. Not all are like that: Italian numbers keep their 0.
var trunkZeroCodes = []string{
	"20", "27", "31", "32", "33", "40", "41", "43", "44", "46", "49",
	"60", "61", "62", "63", "64", "66", "81", "82", "84", "90", "91", "92",
}

// ParseNumber reads an international phone number and returns it in E.164 form, such as
// "+12025550111". Spaces, dashes, dots, brackets and the invisible marks that phones paste
// are dropped. Nothing is guessed, since a wrong guess is somebody else's number: the error
// quotes s and names the cause.
func ParseNumber(s string) (string, error) {
	number, err := toE164(visible(s))
	if err != nil {
		return "", fmt.Errorf("%q is not a phone number: %w", strings.TrimSpace(s), err)
	}
	return number, nil
}

func toE164(s string) (string, error) {
	var kept strings.Builder
	for _, r := range s {
		switch {
		case r == '+' || ('0' <= r && r <= '9'):
			kept.WriteRune(r)
		case unicode.IsLetter(r):
			return "", errors.New("it has letters in it")
		case !unicode.IsSpace(r) && !unicode.Is(unicode.Dash, r) && !strings.ContainsRune(".()", r):
			return "", fmt.Errorf("it has %q in it", r)
		}
	}
	digits, international := strings.CutPrefix(kept.String(), "+")
	switch {
	case digits == "":
		return "", errors.New("it has no digits")
	case strings.Contains(digits, "+"):
		return "", errors.New("it has a + inside; put a comma between two numbers")
	case !international || digits[0] == '0':
		return "", errors.New("it has no country code; start with + and the code, as in +12025550111")
	case len(digits) > maxDigits:
		return "", errors.New("it has too many digits; put a comma between two numbers")
	case len(digits) < minDigits:
		return "", errors.New("it has too few digits")
	case strings.Contains(strings.Join(strings.Fields(s), ""), "(0)"):
		return "", errors.New("leave out the (0), which is not dialled from abroad")
	case digits[2] == '0' && slices.Contains(trunkZeroCodes, digits[:2]):
		return "", fmt.Errorf("leave out the 0 after +%s, which is not dialled from abroad", digits[:2])
	case digits[0] == '1' && len(digits) != northAmericanDigits:
		return "", fmt.Errorf("+1 is followed by 10 digits, not %d", len(digits)-1)
	}
	return "+" + digits, nil
}

// ParsePerson reads a phone number, a UUID or the id of a direct chat, and fails for any other text.
// The result has either its Number or its UUID set.
func ParsePerson(s string) (channels.Person, error) {
	text := visible(s)
	if id, err := channels.ParseUUID(text); err == nil {
		return channels.Person{UUID: id}, nil
	}
	if _, err := channels.ParseGroup(text); err == nil {
		return channels.Person{}, fmt.Errorf("%q is a group, not a person", text)
	}
	if strings.HasPrefix(strings.ToLower(text), "signal:") {
		id, err := channels.ParseID(text)
		return channels.Person{UUID: id.Person()}, err
	}
	if !strings.HasPrefix(text, "+") && strings.ContainsFunc(text, unicode.IsLetter) {
		return channels.Person{}, fmt.Errorf("%q is neither a UUID nor a phone number such as +12025550111", text)
	}
	number, err := ParseNumber(s)
	return channels.Person{Number: number}, err
}

// visible drops surrounding space, and direction marks and other invisible format characters.
func visible(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, s))
}
