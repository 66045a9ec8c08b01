package consent

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
)

// Only the bridge may start a line to an owner with this.
const cardTitle = "Approval request"

// A card's text is one message, which follows its files, so that all of it stands above its code.
const (
	maxCardBytes     = 60000
	maxCardFiles     = 31
	maxCardFileBytes = 16 << 20
)

var errTooLong = errors.New("it needs an owner's approval, " +
	"and a card shows at most 60,000 bytes of text and 31 files of 16 MiB together; send less at once")

func checkCardSize(p outbound.Proposal) error {
	var fileBytes int64
	for _, file := range p.Action.Files {
		fileBytes += file.Size()
	}
	if len(details(p)) > maxCardBytes || len(p.Action.Files) > maxCardFiles || fileBytes > maxCardFileBytes {
		return errTooLong
	}
	return nil
}

// visible drops control and direction characters, and evens out the line breaks.
func visible(s string) string { return strings.ReplaceAll(channels.Indent(s), "\n  ", "\n") }

// asShown drops the characters that a card can't show, so that they aren't sent either.
func asShown(a outbound.Action) outbound.Action {
	a.Text = visible(a.Text)
	a.Options = exslices.CastFunc(a.Options, visible)
	return a
}

// quoteBlock sets somebody else's text off from the card's own lines.
func quoteBlock(text string) string {
	return strings.ReplaceAll("\n  "+channels.Indent(text), "\n  ", "\n│ ")
}

func summary(p outbound.Proposal) string {
	verb := strings.ReplaceAll(string(p.Action.Verb), "-", " ")
	if p.To.Label == "" {
		return verb
	}
	return verb + ", " + p.To.Label
}

// details says everything that an action would do.
func details(p outbound.Proposal) string {
	a := p.Action
	lines := []string{"From: " + channels.OneLine(p.Agent, 100)}
	add := func(present bool, line string) {
		if present {
			lines = append(lines, line)
		}
	}
	add(p.To.Label != "", "To: "+p.To.Label)
	add(true, "Action: "+strings.ReplaceAll(string(a.Verb), "-", " "))
	add(a.Target != 0, "On the message of: "+a.Target.Time().Format(time.RFC3339)+" (id "+a.Target.String()+")")
	add(a.Emoji != "" && !a.Remove, "Emoji: "+a.Emoji)
	add(a.Emoji != "" && a.Remove, "Take back: "+a.Emoji)
	add(a.Multiple, "Several choices are allowed.")
	for _, member := range p.Members {
		add(true, "Member: "+member.Label)
	}
	for _, file := range a.Files {
		add(true, fmt.Sprintf("File, attached here or just above: %s (%d bytes)", channels.Attachment{Name: file.Name}.Label(), file.Size()))
	}
	add(a.Text != "", "Text:"+quoteBlock(a.Text))
	add(len(a.Options) > 0, "Options:"+quoteBlock(strings.Join(a.Options, "\n")))
	return strings.Join(lines, "\n")
}

func cardText(r cardRecord, details string) string {
	replies := fmt.Sprintf(`"approve %s" or "reject %[1]s",`, r.Key)
	if r.Value.Access != nil {
		replies = fmt.Sprintf(`"yes %s" or "no %[1]s",`, r.Key)
	} else if r.Value.To.Address != "" {
		replies += fmt.Sprintf(` or "always %s" to stop asking for this chat,`, r.Key)
	}
	return fmt.Sprintf("%s %s %s\n%s\n\nReply %s or react 👍 or 👎. It expires in %s.",
		inbound.NoticeMark, cardTitle, r.Key, details, replies, formatDuration(r.Value.Expires.Sub(r.Value.Created)))
}

func formatDuration(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}

func outcomeText(code string, outcome outbound.Outcome) string {
	switch outcome.Status {
	case outbound.Sent:
		return code + " is approved, and done."
	case outbound.Partial:
		return code + " is approved, and went out only in part. " + outcome.Reason
	case outbound.Unknown:
		return code + " is approved, and may have gone out. It won't be tried again."
	}
	return code + " is approved, but failed. " + outcome.Reason
}

// Check implements [outbound.Approver]. A card can't be forged, and in Note to
// Self the agent's own words must not come back as an owner's.
func (s *Service) Check(chat channels.ID, action outbound.Action) error {
	texts := append([]string{action.Text, action.StyledText().Plain}, action.Options...)
	for _, file := range action.Files {
		texts = append(texts, file.Name)
	}
	for line := range strings.Lines(visible(strings.Join(texts, "\n"))) {
		if strings.Contains(line, inbound.NoticeMark) || strings.HasPrefix(channels.NameKey(line), channels.NameKey(cardTitle)) {
			return errors.New("that would read as one of the bridge's approval cards; word it differently, without " + inbound.NoticeMark)
		}
	}
	if cmd, ok := parseCommand(action.StyledText().Plain); ok && cmd.typed && cmd.code != "" {
		return errors.New("that would read as an owner's decision; word it differently")
	}
	if _, ok := parseSlashCommand(action.StyledText().Plain); ok && (chat == "" || chat.Person() == s.view().Dir.Self().UUID) {
		return errors.New("in Note to Self that would read as an owner's command; start with other words")
	}
	if action.Target != 0 && s.isCard(chat, action.Target) {
		return errors.New("that message is the bridge's own, and you can't act on it")
	}
	return nil
}
