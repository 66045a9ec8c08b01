package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// A readmeSetup is what the README's "Real set-up" tells a person to type.
type readmeSetup struct {
	daemonArgs []string
	exported   settings
	host       struct {
		Args []string `json:"args"`
		Env  settings `json:"env"`
	}
}

func readSetup() (readmeSetup, error) {
	setup := readmeSetup{exported: settings{}}
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		return setup, err
	}
	steps := regexp.MustCompile(`(?s)## Real set-up.*?\n +signal-cli (daemon [^\n]*)` +
		`.*?\n +signal-mcpl link\b.*?\n +export ([^\n]*)\s+signal-mcpl doctor\s.*?\{"mcpServers": \{"signal": (.*?)\}\}\s+` + "```")
	match := steps.FindStringSubmatch(string(readme))
	if match == nil {
		return setup, fmt.Errorf("the README's set-up no longer has the steps that are tested: %s", steps)
	}
	setup.daemonArgs = strings.Fields(match[1])
	for assignment := range strings.FieldsSeq(match[2]) {
		name, value, _ := strings.Cut(assignment, "=")
		setup.exported[name] = value
	}
	return setup, json.Unmarshal([]byte(match[3]), &setup.host)
}
