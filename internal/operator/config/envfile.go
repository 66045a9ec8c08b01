package config

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	envFileSetting  = "SIGNAL_ENV_FILE"
	maxEnvFileBytes = 1 << 20
)

// withEnvFile returns the variables of environ, and those of its SIGNAL_ENV_FILE that it has no value for.
// An empty one doesn't count, since it would switch an allowlist off. With an error, they are environ's alone.
func withEnvFile(environ []string) (environment, error) {
	vars := environment(env.ToMap(environ))
	if trim(vars[envFileSetting]) == "" {
		return vars, nil
	}
	path, err := vars.path(trim(vars[envFileSetting]))
	var fromFile []string
	if err == nil {
		fromFile, err = ReadEnvFile(path)
	}
	if err != nil {
		return vars, SettingError{envFileSetting, err}
	}
	for name, value := range env.ToMap(fromFile) {
		if strings.Trim(vars[name], "\r\n") == "" {
			vars[name] = value
		}
	}
	return vars, nil
}

// ReadEnvFile returns a file's variables, whatever line ends or byte order mark
// an editor gave it. It fails on the first line that is not NAME=value.
func ReadEnvFile(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxEnvFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxEnvFileBytes {
		return nil, fmt.Errorf("%s is over 1 MiB", path)
	}
	variables, err := ParseVariables(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return variables, nil
}

// FormatVariables writes the bridge's own variables of environ.
func FormatVariables(environ []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	var lines strings.Builder
	for _, variable := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "SIGNAL_") && !strings.HasPrefix(name, "SIGNAL_CLI_") {
			fmt.Fprintf(&lines, "%s=\"%s\"\n", name, escape.Replace(value))
		}
	}
	return lines.String()
}

// ParseVariables reads what systemd.exec(5) describes. It refuses the lines that systemd
// would skip, because a skipped allowlist lets everybody in.
func ParseVariables(content string) ([]string, error) {
	const value = `'([^']*)'|"((?:[^"\\]|\\.)*)"|((?:[^\s\\'"]|\\.)(?:[^\n\\]|\\.)*?)`
	var (
		entry        = regexp.MustCompile(`(?s)^[ \t]*(?:[#;][^\n]*|(\w+)[ \t]*=[ \t]*(?:` + value + `)?)?[ \t\r]*(?:\n|$)`)
		quotedEscape = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))")
		bareEscape   = regexp.MustCompile(`\\(?:\n|(.))`)
	)
	var variables []string
	for line := 1; content != ""; {
		match := entry.FindStringSubmatch(content)
		if match == nil {
			return nil, fmt.Errorf("line %d is not NAME=value; systemd takes no `export`, and nothing after a closing quote", line)
		}
		if name, single, double, bare := match[1], match[2], match[3], match[4]; name != "" {
			value := single + quotedEscape.ReplaceAllString(double, "$1") + bareEscape.ReplaceAllString(bare, "$1")
			variables = append(variables, name+"="+value)
		}
		line, content = line+strings.Count(match[0], "\n"), content[len(match[0]):]
	}
	return variables, nil
}
