package outbound

import (
	"slices"
	"strings"
	"unicode/utf16"

	"signal-mcpl/markdown"
)

// AgentMark starts the agent's messages on a person's own account, so that nobody takes them for that person's.
const AgentMark = "🤖"

// mark returns what goes before each message's text.
func (op *sendOp) mark() string {
	if op.options.Role == System || !op.service.rules.Shared() {
		return ""
	}
	return AgentMark + " "
}

// marked returns a body that starts with the mark, if one is due.
func (op *sendOp) marked(body markdown.Text) markdown.Text {
	mark := op.mark()
	switch {
	case mark == "":
		return body
	case body.Plain == "":
		return markdown.Text{Plain: AgentMark}
	// A style could hide the agent's own.
	case strings.HasPrefix(body.Plain, AgentMark) && !slices.ContainsFunc(body.Ranges, func(r markdown.Range) bool { return r.Start == 0 }):
		return body
	}
	shift := len(utf16.Encode([]rune(mark)))
	body = markdown.Text{Plain: mark + body.Plain, Ranges: slices.Clone(body.Ranges), Mentions: slices.Clone(body.Mentions)}
	for i := range body.Ranges {
		body.Ranges[i].Start += shift
	}
	for i := range body.Mentions {
		body.Mentions[i].Start += shift
	}
	return body
}
