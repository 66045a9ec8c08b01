package config

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"
)

// A CommandLine is a program and its arguments.
type CommandLine []string

// parseCommandLine splits at spaces outside quotes, and gives no other character a
// meaning. The path of a file is one word, whatever it holds.
func parseCommandLine(s string) (CommandLine, error) {
	if info, err := os.Stat(s); err == nil && !info.IsDir() {
		return CommandLine{s}, nil
	}
	var words CommandLine
	var quote rune
	inWord := false
	for _, r := range s {
		if quote == 0 && unicode.IsSpace(r) {
			inWord = false
			continue
		}
		if !inWord {
			words, inWord = append(words, ""), true
		}
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		default:
			words[len(words)-1] += string(r)
		}
	}
	if quote != 0 {
		return nil, errors.New("a quotation mark is not closed")
	}
	return words, nil
}

// parseTranscriptionURL returns the endpoint, given that, the API's base, or the server alone.
func parseTranscriptionURL(s string) (string, error) {
	const endpoint = "/audio/transcriptions"
	u, err := url.Parse(s) // its error may quote a password
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fmt.Errorf("%q is not a usable URL: expected the form http://127.0.0.1:8000/v1", redact(s))
	}
	switch u.Path = strings.TrimRight(u.Path, "/"); {
	case u.Path == "":
		u.Path = "/v1" + endpoint
	case !strings.HasSuffix(u.Path, endpoint):
		u.Path += endpoint
	}
	return u.String(), nil
}
