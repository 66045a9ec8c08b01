package enrich

import (
	"regexp"
	"strings"
	"sync"

	"signal-mcpl/channels"
)

const (
	stderrTailBytes = 4 << 10
	stderrTailChars = 130
	// minSecretBytes spares values such as "en" and "1", which any line may hold.
	minSecretBytes = 8
)

var (
	folders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s'"(=]*[/\\]`) })
	keyLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w+=*-]{20,}`) })
)

// A stderrTail keeps the end of a program's standard error.
type stderrTail struct{ tail []byte }

func (s *stderrTail) Write(p []byte) (int, error) {
	s.tail = append(s.tail, p...)
	s.tail = s.tail[max(0, len(s.tail)-stderrTailBytes):]
	return len(p), nil
}

// lastLine returns the line in which programs name a failure's cause. It leaves out folders, what
// looks like a key, and the values among given, which are the program's arguments and variables.
func (s *stderrTail) lastLine(given []string) string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(s.tail), ""))
	line := text[strings.LastIndexAny(text, "\r\n")+1:]
	for _, value := range given {
		value = value[strings.IndexByte(value, '=')+1:]
		if len(value) >= minSecretBytes && value[0] != '-' && value[0] != '/' {
			line = strings.ReplaceAll(line, value, "…")
		}
	}
	line = keyLike().ReplaceAllStringFunc(folders().ReplaceAllString(line, ""), func(word string) string {
		if strings.ContainsAny(word, "0123456789") {
			return "…"
		}
		return word
	})
	return channels.OneLine(line, stderrTailChars)
}
