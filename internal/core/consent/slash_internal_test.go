package consent

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSlashCommandsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]slashCommand{
		"/allow Sam":              {"allow", "Sam"},
		" /Allow   Sam  Lee. ":    {"allow", "Sam Lee"},
		"\u200e/ BLOCK: “Sam”!":   {"block", "Sam"},
		"／watch\u00a0School\n":    {"watch", "School"},
		"/allow+1 (202) 555-0111": {"allow", "+1 (202) 555-0111"},
		"/active /aB+c=":          {"active", "/aB+c="},
		"/Status?":                {"status", ""},
		"/stop":                   {},
		"/new":                    {},
		"/allowance":              {},
		"/status/page.html":       {},
		"/help2":                  {},
		"//allow Sam":             {},
		"please /allow Sam":       {},
		"> /allow Sam":            {},
		"/":                       {},
	} {
		got, ok := parseSlashCommand(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want.Verb != "", ok, text)
	}
}

func TestLengthOfAMute(t *testing.T) {
	type cut struct {
		name   string
		length time.Duration
	}
	for text, want := range map[string]cut{
		"2h":                       {"", 2 * time.Hour},
		"School 2 H":               {"School", 2 * time.Hour},
		"“School”, for 1h30m":      {"“School", 90 * time.Minute},
		"Year 4 1,5 hours":         {"Year 4", 90 * time.Minute},
		"+1 202 555 0111 1d 5 min": {"+1 202 555 0111", 24*time.Hour + 5*time.Minute},
		"R2d":                      {"R2d", 0},
		"Year 4":                   {"Year 4", 0},
	} {
		name, length, err := cutDuration(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, cut{name, length}, text)
	}
	for _, text := range []string{"0h", "99999999999999999999 weeks"} {
		_, _, err := cutDuration(text)
		assert.ErrorContains(t, err, "a second to a year", text)
	}
}
