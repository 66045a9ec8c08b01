package channels

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"signal-mcpl/internal/core/script"
	"signal-mcpl/markdown"
)

// A Tag classifies a message for a host's wake rules.
type Tag string

// The tags, from MCPL's core vocabulary. Every message has exactly one of
// TagAddressed and TagAmbient.
const (
	TagAddressed      Tag = "chat:addressed"
	TagAmbient        Tag = "chat:ambient"
	TagDM             Tag = "chat:dm"
	TagMention        Tag = "chat:mention"
	TagReply          Tag = "chat:reply"
	TagReaction       Tag = "chat:reaction"
	TagReactionRemove Tag = "chat:reaction-remove"
	TagEdited         Tag = "chat:edited"
	TagDeleted        Tag = "chat:deleted"
	TagToSelf         Tag = "chat:to-self"
	TagFromHuman      Tag = "chat:from-human"
	TagFromSelf       Tag = "chat:from-self"
	TagPrivate        Tag = "chat:private"
	TagGroup          Tag = "chat:group"
	TagHasImage       Tag = "chat:has-image"
	TagHasAudio       Tag = "chat:has-audio"
	TagHasFile        Tag = "chat:has-file"
	TagHasLink        Tag = "chat:has-link"
)

// AllTags lists every tag that a message can have.
func AllTags() []Tag {
	return []Tag{
		TagAddressed, TagAmbient, TagDM, TagMention, TagReply, TagReaction, TagReactionRemove, TagEdited, TagDeleted,
		TagToSelf, TagFromHuman, TagFromSelf, TagPrivate, TagGroup, TagHasImage, TagHasAudio, TagHasFile, TagHasLink,
	}
}

// A Reader looks at messages on behalf of one account.
type Reader struct {
	Self UUID
	// WakeWords address the account in a group, like a mention.
	WakeWords []string
	// Name returns the name of a group, or of a direct chat's person. Its
	// result is written as it is, so it must come from [DisplayName].
	Name func(ID) string
	// Coalescing is set when an edit may replace an unread message, and so
	// has to wake the agent as that message would have.
	Coalescing bool
	// Shared is set when the account is a person's own. Then only Note to Self,
	// a wake word and a reply to the agent's own words address the agent.
	Shared bool
	// Waking, unless nil, says what wakes the agent in a chat.
	Waking func(ID) Waking
	// Guest, unless nil, reports whether a direct chat's person is heard only as a guest.
	Guest func(ID) bool
}

// A Waking says which of a chat's messages wake the agent.
type Waking int

// The values of [Waking].
const (
	WakeWhenAddressed Waking = iota
	WakeNever
	WakeAlways
)

// Tags returns m's tags.
func (r Reader) Tags(m Message) []Tag {
	tags := make([]Tag, 0, 6)
	switch m.Kind {
	case KindReaction:
		tags = append(tags, either(m.Removed, TagReactionRemove, TagReaction))
	case KindEdit:
		tags = append(tags, TagEdited)
	case KindDelete:
		tags = append(tags, TagDeleted)
	}
	switch addressing := r.Addressing(m); {
	case len(addressing) == 0:
		tags = append(tags, TagAmbient)
	case addressing[0] == TagAddressed:
		tags = append(tags, TagAddressed)
	default:
		tags = append(append(tags, addressing...), TagAddressed)
	}
	tags = append(tags, either(r.ownWords(m), TagFromSelf, TagFromHuman))
	if m.Kind == KindReaction && r.isSelf(m.Target.Author) {
		tags = append(tags, TagToSelf)
	}
	tags = append(tags, either(m.Channel.IsGroup(), TagGroup, TagPrivate))
	return appendContentTags(tags, m.Content)
}

// Addressing returns the tags that say how m speaks to the account, or none if
// it is ambient. Hosts wake on each of them. It is [TagAddressed] alone for a
// message that wakes only because of its chat.
func (r Reader) Addressing(m Message) []Tag {
	waking := WakeWhenAddressed
	if r.Waking != nil {
		waking = r.Waking(m.Channel)
	}
	speaks := m.Kind == KindMessage || m.Kind == KindCall ||
		(m.Kind == KindEdit && (r.Coalescing || (m.AddressedBy != 0 && m.AddressedBy == m.Timestamp)))
	answers := m.Answer && (speaks || m.Kind != KindEdit)
	ownWords := r.ownWords(m)
	switch {
	case m.Kind == KindReminder:
		return []Tag{either(m.Channel.IsGroup(), TagMention, TagDM)}
	case m.Quiet || waking == WakeNever:
		return nil
	case !answers && (!speaks || (ownWords && (!r.Shared || m.Origin == FromAgent))):
		return nil
	case !m.Channel.IsGroup() && (!r.Shared || answers || r.isSelf(m.Channel.Person())):
		return []Tag{TagDM}
	}
	tags := r.namesAgent(m, answers)
	if m.Kind == KindMessage && m.AddressedBy != 0 {
		tags = nil // the edit wakes the agent
	}
	if tags == nil && waking == WakeAlways && !ownWords {
		return []Tag{TagAddressed}
	}
	return tags
}

// namesAgent returns how m addresses the agent in a chat where others may be meant.
func (r Reader) namesAgent(m Message, answers bool) (tags []Tag) {
	mentioned := !r.Shared && slices.ContainsFunc(m.Body.Mentions, func(at markdown.Mention) bool { return r.isSelf(UUID(at.UUID)) })
	said := func(word string) bool { return hasWord(m.Body.Plain, word) || hasWord(m.DerivedText(), word) }
	if mentioned || slices.ContainsFunc(r.WakeWords, said) {
		tags = append(tags, TagMention)
	}
	if answers || (m.Quote != nil && r.isSelf(m.Quote.Author) && (!r.Shared || m.Quote.ByAgent)) {
		tags = append(tags, TagReply)
	}
	if tags == nil && m.Revision != 0 {
		return m.Addressing
	}
	return tags
}

func (r Reader) isSelf(person UUID) bool { return person != "" && person == r.Self }

// ownWords reports whether the account said m to somebody else. A Note to Self
// from the phone is a person talking to the agent.
func (r Reader) ownWords(m Message) bool {
	return m.Origin == FromAgent || (m.Origin == FromPhone && m.Channel.Person() != m.Author)
}

func appendContentTags(tags []Tag, c Content) []Tag {
	for _, file := range c.Attachments {
		tag := TagHasFile
		switch {
		case file.IsImage():
			tag = TagHasImage
		case strings.HasPrefix(file.MIME, "audio/"):
			tag = TagHasAudio
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	if len(c.Links) > 0 || strings.Contains(c.Body.Plain, "https://") || strings.Contains(c.Body.Plain, "http://") {
		tags = append(tags, TagHasLink)
	}
	return tags
}

// address matches a URL, with or without its scheme, or an email address, in folded text.
var address = regexp.MustCompile(`(?:[a-z]+://|\bwww\.|(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?/)\S*|[\w.+-]+@[\w-]+(?:\.[\w-]+)+`)

// hasWord reports whether word stands in text as a whole word, in any letter
// case and spacing, and not as a piece of an address.
func hasWord(text, word string) bool {
	text, word = foldWords(text), foldWords(word)
	if strings.Contains(text, word) && !address.MatchString(word) {
		text = address.ReplaceAllString(text, "\n")
	}
	first, size := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		start := from + i
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[start+len(word):])
		if !sameWord(before, first) && !sameWord(last, after) {
			return true
		}
		from = start + size
	}
	return false
}

// sameWord reports whether two neighbouring characters belong to one word.
func sameWord(a, b rune) bool {
	inWord := func(r rune) bool {
		return r == '_' || (unicode.In(r, unicode.L, unicode.N, unicode.Mn, unicode.Mc) && !script.Unspaced(r))
	}
	return inWord(a) && inWord(b)
}
