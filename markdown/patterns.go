package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// readPattern keeps the backslashes of a regular expression or a shell command.
// Neither escapes an underscore, so that one is Markdown's.
func readPattern(c cursor) ast.Node {
	if len(c.line) < 2 || c.line[1] == '_' || !util.IsPunct(c.line[1]) || !isInPattern(c.before, c.source[c.start:]) {
		return nil
	}
	return c.asTyped(2)
}

// isInPattern judges the backslash that starts rest by its whole word, so that a word keeps
// all of its backslashes or none, and by the words before it on its line.
func isInPattern(before, rest string) bool {
	const reach = 80
	before, rest = before[max(0, len(before)-reach):], rest[:min(len(rest), reach)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	start := strings.LastIndexAny(before, " \t") + 1
	for word := range strings.FieldsSeq(before[:start]) {
		if slices.Contains(patternCommands, word) {
			return true
		}
	}
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		rest = rest[:end]
	}
	return isPattern(strings.Trim(before[start:]+rest, `'"`))
}

// patternCommands are commands and options whose arguments have backslashes of their own.
var patternCommands = []string{"sed", "grep", "egrep", "rg", "awk", "perl", "-name", "-iname", "-regex", "-exec"}

// isPattern reports whether a word is one such as ^a\+, s/\[//, /\(a/i, \d+\.\d+ or a\.b.
func isPattern(word string) bool {
	substitutes := strings.HasPrefix(strings.TrimPrefix(word, "%"), "s/") && strings.Count(word, "/") >= 3
	isSlashed := strings.HasPrefix(word, "/") && strings.HasSuffix(strings.TrimRight(word, "gimsu.,;"), "/")
	if substitutes || isSlashed || strings.HasPrefix(word, "^") {
		return true
	}
	for i := range len(word) - 1 {
		if word[i] == '\\' && (oneOf(rune(word[i+1]), "dwsbDWS") || isAlphanumeric(lastRune(word[:i])) && joinsWord(word[i+1:], ".|")) {
			return true
		}
	}
	return false
}
