package service

import (
	_ "embed" // the units
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	serveUnit  = "signal-mcpl.service"
	daemonUnit = "signal-cli.service"
	// header tells the units that may be replaced or removed from those that somebody wrote.
	header = "# Written by `signal-mcpl service install`. Keep changes in a drop-in: `systemctl --user edit`.\n"
)

var (
	//go:embed units/signal-mcpl.service
	serveTemplate string
	//go:embed units/run.service
	runTemplate string
	//go:embed units/signal-cli.service
	daemonTemplate string
	//go:embed units/hardening.conf
	hardening string
	//go:embed units/namespaces.conf
	namespaces string
)

// A unit is a service, with what its template leaves open.
type unit struct {
	name, template string
	command        []string
	environment    []string
	// writable are the only folders that it may change, and hidden those that it can't see.
	writable, hidden []string
	privateTemp      bool
	// dir is the folder that it starts in, if its template has one.
	dir string
}

func (u unit) render(withNamespaces bool) (string, error) {
	if strings.ContainsAny(u.command[0], `"'\`) {
		return "", fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move %s", u.command[0])
	}
	for _, words := range [][]string{u.command, u.environment, u.writable, u.hidden, {u.dir}} {
		for _, word := range words {
			if strings.ContainsFunc(word, unicode.IsControl) || !utf8.ValidString(word) {
				return "", fmt.Errorf("%q has a character that can't stand in a unit", word)
			}
		}
	}
	confinement := hardening
	if withNamespaces {
		confinement += namespaces + u.mounts()
	}
	// Variables are expanded in a command's arguments, and nowhere else.
	command := quote(u.command[0]) + " " + strings.ReplaceAll(quote(u.command[1:]...), "$", "$$")
	fill := strings.NewReplacer("@COMMAND@", command, "@ENVIRONMENT@", quote(u.environment...), "@HARDENING@", confinement,
		"@DIRECTORY@", strings.ReplaceAll(u.dir, "%", "%%"))
	return header + fill.Replace(u.template), nil
}

func (u unit) mounts() string {
	var lines strings.Builder
	for _, dir := range u.writable {
		fmt.Fprintf(&lines, "ReadWritePaths=%s\n", quote(dir))
	}
	for _, dir := range u.hidden {
		fmt.Fprintf(&lines, "InaccessiblePaths=%s\n", quote("-"+dir)) // the dash lets it be missing
	}
	if u.privateTemp {
		lines.WriteString("PrivateTmp=yes\n")
	}
	return lines.String()
}

// quote writes words so that systemd neither splits them nor finds specifiers in them.
func quote(words ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = escape.Replace(word)
		if word == "" || word == ";" || strings.ContainsAny(word, ` "'\`) {
			quoted[i] = `"` + quoted[i] + `"`
		}
	}
	return strings.Join(quoted, " ")
}
