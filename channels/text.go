package channels

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"signal-mcpl/markdown"
)

// agentName stands for the author of what the agent itself sent.
const agentName = "You"

// noteKeys are those of the words with which the bridge's own brackets begin.
var noteKeys = lookalikeKeys(
	"attachment not bridged", "caption", "deleted", "edited", "file", "from this account", "guest", "id", "image attached",
	"link preview", "missed", "missed call", "no text", "no transcript", "payment notice", "pin", "poll", "reaction", "reactions",
	"reminder", "sent", "story", "timer", "withheld", "reply to", "cut", "the host refused", "nextAfter", "nextBefore",
	"safety number", "shared contact", "sticker", "the quoted message", "the rest of this", "transcript", "view once",
)

const maxOpeningWords = 4

// hostTag matches the start of the tags in which hosts wrap a message for their model.
var hostTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(\s*/?\s*(?:held|channel|system-reminder)\b)`)
})

// Text returns what an agent reads for m. Only the bridge starts a line of it.
func (r Reader) Text(m Message) string {
	var text string
	if m.Channel.IsGroup() {
		text = "[" + r.Name(m.Channel) + "] "
	}
	if m.Origin == FromPhone && r.ownWords(m) {
		text += "[from this account's phone] "
	}
	if m.Origin == FromOthers && (m.Guest || (r.Guest != nil && r.Guest(m.Channel))) {
		text += "[guest] "
	}
	if text += r.describe(m); strings.Contains(text, "<") {
		return hostTag().ReplaceAllString(text, "&lt;$1")
	}
	return text
}

// Author returns the name that m is shown under.
func (r Reader) Author(m Message) string {
	if m.Origin == FromAgent {
		return agentName
	}
	return r.person(m.Author)
}

// Markdown returns a message's text with its styles and mentions written out.
func (r Reader) Markdown(body markdown.Text) string {
	return body.Markdown(func(uuid string) string { return r.person(UUID(uuid)) })
}

func (r Reader) person(who UUID) string {
	if who == "" {
		return "someone"
	}
	return r.Name(Direct(who))
}

func (r Reader) messageText(m Message, who string) string {
	var text strings.Builder
	text.WriteString(either(m.Kind == KindEdit || m.Revision != 0, "[edited] ", "") + who + ":")
	if m.Body.Plain != "" {
		text.WriteString(" " + Indent(r.Markdown(m.Body)))
	}
	for _, note := range r.notes(m.Content) {
		text.WriteString("\n[" + note + "]")
	}
	text.WriteString(fileTexts(m.Attachments) + "\n[id " + m.Subject().Timestamp.String() + "]")
	return text.String()
}

// notes describes what a message carries beside its text.
func (r Reader) notes(c Content) []string {
	var notes []string
	if c.LongText != nil {
		notes = append(notes, "the rest of this long text could not be fetched")
	}
	if c.Quote != nil {
		notes = append(notes, fmt.Sprintf("reply to %s (id %s): %s", r.person(c.Quote.Author), c.Quote.Timestamp, r.quoted(*c.Quote)))
		if c.Quote.Thumbnail != nil {
			thumbnail := attachmentNote(*c.Quote.Thumbnail)
			notes = append(notes, fmt.Sprintf("%s; a small copy of the quoted picture, index %d here", thumbnail, len(c.Attachments)))
		} else if c.Quote.Fetchable {
			notes = append(notes, "the quoted message has a file; signal_get_attachment fetches it by that id")
		}
	}
	if c.Story != nil {
		notes = append(notes, "reply to "+r.whose(c.Story.Author, "story"))
	}
	for _, file := range c.Attachments {
		notes = append(notes, attachmentNote(file))
		if caption := OneLine(file.Caption, maxExcerpt); caption != "" {
			notes = append(notes, "caption: "+caption)
		}
	}
	if c.ViewOnce {
		notes = append(notes, "view-once media, not bridged")
	}
	if c.Sticker {
		notes = append(notes, "sticker")
	}
	if c.Payment {
		notes = append(notes, joinLines(": ", "payment notice", c.PaymentNote))
	}
	if c.Poll != nil {
		notes = append(notes, pollNote(*c.Poll))
	}
	for _, card := range c.Contacts {
		notes = append(notes, "shared contact: "+joinLines(", ", append([]string{card.Name}, card.Details...)...)+
			either(card.HasPhoto, "; its photo is not bridged", ""))
	}
	for _, link := range c.Links {
		notes = append(notes, "link preview: "+joinLines(" - ", link.Title, link.Description, link.URL)+
			either(link.HasImage, "; its picture is not bridged", ""))
	}
	return notes
}

func (r Reader) quoted(q Quote) string {
	switch text := OneLine(r.Markdown(q.Body), maxExcerpt); {
	case q.Gone:
		return "(no longer available)"
	case text != "":
		return text
	case q.Transcript != "":
		return "(transcript) " + OneLine(q.Transcript, maxExcerpt)
	case q.File != "":
		return "(" + OneLine(q.File, maxFileName) + ")"
	}
	return "(no text)"
}

func attachmentNote(file Attachment) string {
	note := "image attached: " + file.Label()
	if !file.Shown {
		mime := cmp.Or(OneLine(file.MIME, maxName), "unknown")
		hasWords := file.Text != nil && file.Text.Words != ""
		note = fmt.Sprintf("%s: %s (%s, %db)", either(hasWords, "file attached", "attachment not bridged"), file.Label(), mime, file.Size)
	}
	if file.Remark != "" {
		note += "; " + OneLine(file.Remark, maxExcerpt)
	}
	return note
}

func pollNote(poll Poll) string {
	kind := either(poll.Multiple, "poll, several choices allowed", "poll")
	options := make([]string, len(poll.Options))
	for i, option := range poll.Options {
		options[i] = strconv.Itoa(i+1) + ". " + option
	}
	return kind + ": " + OneLine(poll.Question, maxExcerpt) + " " + joinLines(" / ", options...)
}

func joinLines(separator string, parts ...string) string {
	var lines []string
	for _, part := range parts {
		if line := OneLine(part, maxExcerpt); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, separator)
}

// describe writes a message with its notes, or the one line of anything else.
func (r Reader) describe(m Message) string {
	who := r.Author(m)
	target := func(thing string) string {
		return fmt.Sprintf("%s (ts %s)", r.whose(m.Target.Author, thing), m.Target.Timestamp)
	}
	switch m.Kind {
	case KindMessage, KindEdit:
		return r.messageText(m, who)
	case KindReaction:
		thing := either(m.Story != nil, "story", "message")
		verb := either(m.Removed, "removed their reaction", "reacted")
		return fmt.Sprintf("[reaction] %s %s %s on %s", who, verb, OneLine(m.Emoji, 16), target(thing))
	case KindDelete:
		if m.ByAdmin {
			return fmt.Sprintf("[deleted] An admin deleted %s (id %s)", r.whose(m.Target.Author, "message"), m.Target.Timestamp)
		}
		return fmt.Sprintf("[deleted] %s deleted their message (id %s)", who, m.Target.Timestamp)
	case KindVote:
		vote := either(len(m.Choices) == 0, "withdrew their vote", "voted for "+choices(m.Content))
		return fmt.Sprintf("[poll] %s %s in %s%s", who, vote, target("poll"), question(m.Poll))
	case KindPollEnd:
		return fmt.Sprintf("[poll] %s closed their poll (ts %s)%s", who, m.Target.Timestamp, question(m.Poll))
	case KindPin:
		return fmt.Sprintf("[pin] %s %s %s", who, either(m.Removed, "unpinned", "pinned"), target("message"))
	case KindCall:
		return fmt.Sprintf("[missed call] %s tried a %s call; the bridge can't take calls", who, either(m.Video, "video", "voice"))
	case KindReminder:
		return "[reminder] Your own reminder, set with signal_schedule: " + Indent(m.Body.Plain)
	case KindStory:
		return fmt.Sprintf("[story] %s posted a story, which is not bridged", who)
	case KindTimer:
		return fmt.Sprintf("[timer] %s %s", who, timerChange(m.Timer))
	case KindSafetyNumber:
		return fmt.Sprintf("[safety number] The safety number of %s changed; their messages wait until the operator trusts it", who)
	}
	return fmt.Sprintf("[%s] %s", m.Kind, who)
}

func (r Reader) whose(author UUID, thing string) string {
	if r.isSelf(author) {
		return "your " + thing
	}
	return "a " + thing + " from " + r.person(author)
}

func choices(vote Content) string {
	chosen := make([]string, len(vote.Choices))
	for i, index := range vote.Choices {
		chosen[i] = "option " + strconv.Itoa(index+1)
		if vote.Poll != nil && index >= 0 && index < len(vote.Poll.Options) {
			chosen[i] = vote.Poll.Options[index]
		}
	}
	return joinLines(", ", chosen...)
}

func question(poll *Poll) string {
	if poll == nil {
		return ""
	}
	return ": " + OneLine(poll.Question, maxExcerpt)
}

func timerChange(seconds int) string {
	if seconds <= 0 {
		return "turned disappearing messages off"
	}
	after := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(seconds) * time.Second).String())
	return "set messages to disappear after " + after
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
