package signalsim

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

func (c *call) send() json.RawMessage {
	to, p := c.targets(), c.params
	record := Sent{
		Kind: KindMessage, Text: p.text("message"), Styles: c.styles("textStyle"), Mentions: c.mentions("mention"),
		Quote: c.quote(), Sticker: c.sticker(), Preview: c.preview(),
		ViewOnce: p.flag("viewOnce"), VoiceNote: p.flag("voiceNote"),
	}
	record.LongText = len(record.Text) > inlineTextLimit
	for _, source := range p.texts("attachment") {
		record.Files = append(record.Files, c.upload(source))
	}
	if record.LongText {
		c.requireUpload()
	}
	if record.Text == "" && record.Files == nil && record.Sticker == nil && record.Quote == nil {
		fail(codeUser, "Sending empty message is not allowed, either a message, attachment or sticker must be given.")
	}
	if p.has("storyTimestamp") {
		record.Target, record.TargetAuthor = p.timestamp("storyTimestamp"), c.author("storyAuthor")
	}
	if p.has("editTimestamp") {
		record.Kind, record.Target = KindEdit, p.timestamp("editTimestamp")
	}
	return c.deliver(to, record)
}

// splitRange reads "start:length:rest". The range is not checked against the text.
func splitRange(text, what string) (start, length int, rest string) {
	if parts := strings.SplitN(text, ":", 3); len(parts) == 3 && parts[2] != "" {
		first, startErr := strconv.ParseUint(parts[0], 10, 31)
		second, lengthErr := strconv.ParseUint(parts[1], 10, 31)
		if startErr == nil && lengthErr == nil {
			return int(first), int(second), parts[2]
		}
	}
	panic(&rpcError{Code: codeUser, Message: "Invalid " + what + " syntax (" + text + ")"})
}

func (c *call) styles(name string) (styles []Style) {
	for _, text := range c.params.texts(name) {
		start, length, style := splitRange(text, "textStyle")
		if !slices.Contains([]string{"BOLD", "ITALIC", "SPOILER", "STRIKETHROUGH", "MONOSPACE", "NONE"}, style) {
			fail(codeUser, "Invalid style: "+style)
		}
		styles = append(styles, Style{Style: style, Start: start, Length: length})
	}
	return styles
}

func (c *call) mentions(name string) (mentions []Mention) {
	for _, text := range c.params.texts(name) {
		start, length, who := splitRange(text, "mention")
		mentions = append(mentions, Mention{Person: c.resolveRegistered(who), Start: start, Length: length})
	}
	return mentions
}

func (c *call) author(name string) Person {
	c.params.require(name)
	return c.resolveRegistered(c.params.text(name))
}

func (c *call) requiredTimestamp(name string) int64 {
	c.params.require(name)
	return c.params.timestamp(name)
}

func (c *call) quote() *Quote {
	timestamp := c.params.timestamp("quoteTimestamp")
	if timestamp == 0 {
		return nil
	}
	if !c.params.has("quoteAuthor") {
		fail(codeUser, "Quote author parameter is missing")
	}
	quote := &Quote{
		Author: c.author("quoteAuthor"), Timestamp: timestamp, Text: c.params.text("quoteMessage"),
		Mentions: c.mentions("quoteMention"), Styles: c.styles("quoteTextStyle"),
	}
	for _, text := range c.params.texts("quoteAttachment") {
		contentType, rest, _ := strings.Cut(text, ":")
		filename, thumbnail, _ := strings.Cut(rest, ":")
		file := QuotedFile{ContentType: contentType, Filename: filename}
		if thumbnail != "" {
			file.Thumbnail = new(c.upload(thumbnail))
		}
		quote.Files = append(quote.Files, file)
	}
	return quote
}

func (c *call) sticker() *Sticker {
	if !c.params.has("sticker") {
		return nil
	}
	pack, number, _ := strings.Cut(c.params.text("sticker"), ":")
	id, err := strconv.Atoi(number)
	if _, hexErr := hex.DecodeString(pack); err != nil || hexErr != nil {
		fail(codeUser, "Invalid sticker syntax ("+c.params.text("sticker")+")")
	}
	return &Sticker{PackID: pack, ID: id}
}

func (c *call) preview() *Preview {
	p := c.params
	if !p.has("previewUrl") {
		return nil
	}
	preview := &Preview{URL: p.text("previewUrl"), Title: p.text("previewTitle"), Description: p.text("previewDescription")}
	if p.has("previewImage") {
		preview.Image = new(c.upload(p.text("previewImage")))
	}
	return preview
}

// targetAuthor defaults to a sole direct recipient.
func (c *call) targetAuthor(to targets) Person {
	if !c.params.has("targetAuthor") && len(to.people) == 1 && len(to.groups) == 0 {
		return to.people[0]
	}
	return c.author("targetAuthor")
}

func (c *call) sendReaction() json.RawMessage {
	to := c.targets()
	c.params.require("emoji")
	return c.deliver(to, Sent{
		Kind: KindReaction, Emoji: c.params.text("emoji"), Remove: c.params.flag("remove"),
		Target: c.requiredTimestamp("targetTimestamp"), TargetAuthor: c.targetAuthor(to),
	})
}

func (c *call) sendPinMessage() json.RawMessage {
	to := c.targets()
	c.params.require("pinDuration")
	scalar[int32](c.params, "pinDuration")
	return c.deliver(to, Sent{Kind: KindPin, Target: c.requiredTimestamp("targetTimestamp"), TargetAuthor: c.targetAuthor(to)})
}

func (c *call) remoteDelete() json.RawMessage {
	return c.deliver(c.targets(), Sent{Kind: KindDelete, Target: c.requiredTimestamp("targetTimestamp")})
}

func (c *call) sendTyping() json.RawMessage {
	return c.deliver(c.targets(), Sent{Kind: KindTyping, Stop: c.params.flag("stop")})
}

func (c *call) sendReceipt() json.RawMessage {
	c.params.require("recipient")
	to := targets{people: []Person{c.resolve(c.params.text("recipient"))}}
	record := Sent{
		Kind: KindReceipt, Timestamps: list[int64](c.params, "targetTimestamp"),
		Receipt: cmp.Or(ReceiptType(c.params.text("type")), Read),
	}
	if record.Receipt != Read && record.Receipt != Viewed {
		fail(codeUser, "Unknown receipt type: "+string(record.Receipt))
	}
	if record.Timestamps == nil {
		failNull("targetTimestamp")
	}
	for _, timestamp := range record.Timestamps {
		checkLong("targetTimestamp", timestamp)
	}
	if c.opts.ReadReceiptsOff {
		to = targets{}
	}
	return c.deliver(to, record)
}

func (c *call) sendPollCreate() json.RawMessage {
	to := c.targets()
	poll := &Poll{Question: c.params.text("question"), AllowMultiple: !c.params.flag("noMulti"), Options: c.params.texts("option")}
	switch {
	case len(poll.Options) < 2:
		fail(codeUser, "Poll needs at least two options")
	case len(poll.Options) > 10:
		fail(codeUser, "Poll cannot have more than 10 options")
	case slices.ContainsFunc(poll.Options, func(option string) bool { return option == "" || utf16Length(option) > 100 }):
		fail(codeUser, "Poll options must have 1 to 100 characters")
	}
	c.params.require("question")
	return c.deliver(to, Sent{Kind: KindPoll, Poll: poll})
}

func (c *call) sendPollVote() json.RawMessage {
	to := c.targets()
	c.params.require("voteCount")
	votes := list[int](c.params, "option")
	if votes == nil {
		failNull("option")
	}
	return c.deliver(to, Sent{
		Kind: KindVote, Target: c.requiredTimestamp("pollTimestamp"), TargetAuthor: c.author("pollAuthor"),
		Votes: votes, VoteCount: scalar[int](c.params, "voteCount"),
	})
}

func (c *call) sendPollTerminate() json.RawMessage {
	return c.deliver(c.targets(), Sent{Kind: KindClosePoll, Target: c.requiredTimestamp("pollTimestamp")})
}
