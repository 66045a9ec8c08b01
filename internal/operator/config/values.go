package config

import (
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // not every system has the zones
	"unicode"

	"github.com/caarlos0/env/v11"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

// parsers holds a parser for each type that the env package can't read as people type it.
func parsers() map[reflect.Type]env.ParserFunc {
	all := map[reflect.Type]env.ParserFunc{}
	register(all, parseBool)
	register(all, parseCount)
	register(all, parseCommandLine)
	register(all, channels.ParseUUID)
	register(all, contacts.ParseSendPolicy)
	register(all, listOf(contacts.ParsePerson))
	register(all, listOf(channels.ParseGroup))
	register(all, listOf(func(s string) (string, error) { return s, nil }))
	return all
}

func register[T any](all map[reflect.Type]env.ParserFunc, parse func(string) (T, error)) {
	all[reflect.TypeFor[T]()] = func(s string) (any, error) { return parse(s) }
}

// A form checks a string and returns its usual spelling.
type form func(string) (string, error)

// forms holds the values of the "form" tag.
func forms(vars environment) map[string]form {
	return map[string]form{
		"url": parseURL, "listen": parseListen, "host": parseHost, "number": contacts.ParseNumber, "path": vars.path, "file": vars.file,
		"zone": parseZone, "transcription": parseTranscriptionURL,
		"markdown":  oneOf([]string{"phone", "typed"}, "is not a mode: use phone or typed"),
		"strangers": oneOf([]string{"ignore", AskAboutStrangers}, "is neither ignore nor ask"),
	}
}

// oneOf makes a form that takes some words, in any letter case, and names the problem of any other.
func oneOf(words []string, problem string) form {
	return func(s string) (string, error) {
		if word := strings.ToLower(s); slices.Contains(words, word) {
			return word, nil
		}
		return "", fmt.Errorf("%q %s", s, problem)
	}
}

func parseZone(s string) (string, error) {
	if _, err := time.LoadLocation(s); err != nil {
		return "", fmt.Errorf("%q is not a time zone: use an IANA name, in its letter case, such as Europe/Berlin or UTC", s)
	}
	return s, nil
}

// apply rewrites a string field, or each entry of a list of strings.
func (f form) apply(field reflect.Value) error {
	if field.Kind() == reflect.Slice {
		for _, entry := range field.Seq2() {
			if err := f.apply(entry); err != nil {
				return err
			}
		}
		return nil
	}
	if field.String() == "" {
		return nil
	}
	value, err := f(field.String())
	field.SetString(value)
	return err
}

// trim drops surrounding space and one pair of quotes, which some env files pass on.
func trim(s string) string {
	s = strings.TrimSpace(s)
	if len(s) >= 2 && s[0] == s[len(s)-1] && (s[0] == '"' || s[0] == '\'') {
		return strings.TrimSpace(s[1 : len(s)-1])
	}
	return s
}

// listOf makes the parser of a list. It drops repeats and empty entries, but refuses
// a list with nothing else: an empty allowlist lets everybody in.
func listOf[T comparable](parse func(string) (T, error)) func(string) ([]T, error) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(",;\r\n", r) }
	isPadding := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Quotation_Mark, r) }
	return func(s string) ([]T, error) {
		var list []T
		for entry := range strings.FieldsFuncSeq(s, isSeparator) {
			if entry = strings.TrimFunc(entry, isPadding); entry == "" {
				continue
			}
			value, err := parse(entry)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(list, value) {
				list = append(list, value)
			}
		}
		if len(list) == 0 {
			return nil, fmt.Errorf("%q has no entries: add one, or unset the variable", s)
		}
		return list, nil
	}
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", s)
}

func parseCount(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a whole number from 0 up: use digits alone, with no unit or separators", s)
	}
	return n, nil
}

// endpoint matches the daemon's own paths, which signal-cli's manual gives in full.
var endpoint = regexp.MustCompile(`/api/v1(/(rpc|events|check))?/*$`)

// parseURL returns a base to which a path can be added.
func parseURL(s string) (string, error) {
	full := s
	if !strings.Contains(s, "://") {
		full = "http://" + s
	}
	u, err := url.Parse(full) // its error may quote a password
	var cause string
	switch {
	case err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") || strings.Contains(u.Path, "@"):
		cause = "expected the form http://127.0.0.1:8090"
	case (u.Scheme != "http" && u.Scheme != "https") || u.Host == "http" || u.Host == "https":
		cause = "it must start with http:// or https://"
	case strings.ContainsAny(s, "?#"):
		cause = "it can't have a ? or # part"
	case u.Port() != "" && !isPort(u.Port()):
		cause = "the port must be from 1 to 65535"
	case isPort(u.Host):
		cause = "it needs a host in front of the port"
	default:
		u.Host = strings.ToLower(u.Host)
		u.Path = endpoint.ReplaceAllString(u.Path, "")
		return strings.TrimRight(u.String(), "/"), nil
	}
	return "", fmt.Errorf("%q is not a usable URL: %s", redact(s), cause)
}

func isPort(s string) bool {
	n, err := strconv.ParseUint(s, 10, 16)
	return err == nil && n > 0
}

// redact hides the credentials and the query of a URL that may not parse.
func redact(s string) string {
	if at := strings.LastIndex(s, "@"); at >= 0 {
		s = "…" + s[at:]
	}
	if query := strings.IndexAny(s, "?#"); query >= 0 {
		s = s[:query+1] + "…"
	}
	return s
}
