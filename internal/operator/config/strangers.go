package config

import (
	"errors"
	"fmt"
	"strings"
)

// AskAboutStrangers is the value of [Config.Strangers] that makes a card for a stranger.
const AskAboutStrangers = "ask"

const maxReplyHours = 365 * 24

func parseStrangers(s string) (string, error) {
	if value := strings.ToLower(s); value == "ignore" || value == AskAboutStrangers {
		return value, nil
	}
	return "", fmt.Errorf("%q is neither ignore nor ask", s)
}

func (c Config) checkStrangers() error {
	switch asks := c.Strangers == AskAboutStrangers; {
	case asks && len(c.Owners) == 0:
		return SettingError{"SIGNAL_STRANGERS", errors.New("ask needs somebody to ask; name them in SIGNAL_OWNER")}
	case asks && len(c.DMUsers) == 0:
		return SettingError{"SIGNAL_STRANGERS", errors.New("ask needs SIGNAL_DM_USERS, without which everybody is heard at once")}
	case c.ReplyHours > maxReplyHours:
		return SettingError{"SIGNAL_REPLY_HOURS", fmt.Errorf("%d is more than %d, a year", c.ReplyHours, maxReplyHours)}
	}
	return nil
}
