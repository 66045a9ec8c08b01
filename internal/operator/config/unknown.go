package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// accessSettings are the settings that allow everything while they are unset.
var accessSettings = []string{"SIGNAL_DM_USERS", "SIGNAL_GROUP_WHITELIST", "SIGNAL_SEND_POLICY", "SIGNAL_TOOLS", "SIGNAL_WATCH_GROUPS", envFileSetting}

// synonyms are names that people expect a setting to have.
var synonyms = map[string]string{"SIGNAL_ALLOWED_USERS": "SIGNAL_DM_USERS", "SIGNAL_GROUP_ALLOWLIST": "SIGNAL_GROUP_WHITELIST"}

// An Unknown is a variable that looks like a setting, but isn't one.
type Unknown struct {
	Name string
	// Meant is the setting with the nearest name, or empty if none is near.
	Meant string
	// Fatal marks a near miss in place of an unset guard. [Load] refuses it, since to ignore it would let everybody in.
	Fatal bool
}

func (u Unknown) String() string {
	if u.Meant == "" {
		return fmt.Sprintf("%+q is not a setting", u.Name)
	}
	return fmt.Sprintf("%+q is not a setting: did you mean %s?", u.Name, u.Meant)
}

// Unknowns lists, in order, the variables of environ that start with SIGNAL_ or come near
// a setting's name without being one. It leaves out signal-cli's own, and SIGNAL_CHAT, which run gives its agent.
func Unknowns(environ []string) []Unknown {
	vars, _ := withEnvFile(environ) // Load reports a file that can't be read
	return vars.unknowns()
}

func (vars environment) unknowns() []Unknown {
	spellings := maps.Clone(synonyms)
	for field := range reflect.TypeFor[Config]().Fields() {
		spellings[field.Tag.Get("env")] = field.Tag.Get("env")
	}
	var found []Unknown
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		upper := strings.ToUpper(strings.TrimSpace(name))
		if spellings[name] == name || name == "SIGNAL_CHAT" || strings.HasPrefix(upper, "SIGNAL_CLI_") {
			continue
		}
		if meant := spellings[nearest(name, spellings)]; meant != "" || strings.HasPrefix(upper, "SIGNAL_") {
			fatal := slices.Contains(accessSettings, meant) && trim(vars[meant]) == "" && trim(vars[name]) != ""
			found = append(found, Unknown{name, meant, fatal})
		}
	}
	return found
}

// nearest returns the spelling that typed is a typo of, or "".
func nearest(typed string, spellings map[string]string) (best string) {
	least := len(typed)
	for _, spelling := range slices.Sorted(maps.Keys(spellings)) {
		const swap, lettersPerTypo = 2, 6 // two swapped letters are two edits
		want := normalizeName(spelling)
		if edits := levenshtein.ComputeDistance(normalizeName(typed), want); edits < least && edits <= max(swap, len(want)/lettersPerTypo) {
			best, least = spelling, edits
		}
	}
	return best
}

// normalizeName is a variable's name without letter case and punctuation.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 'A' || r > 'Z' {
			return -1
		}
		return r
	}, strings.ToUpper(name))
}
