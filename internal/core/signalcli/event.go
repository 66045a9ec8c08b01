package signalcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"mime"
	"reflect"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

// errMalformed is reported for an event that can't be read. It says no more,
// since a decoder's error may quote the message.
var errMalformed = errors.New("malformed event")

const longTextType = "text/x-signal-plain"

// An Event is one envelope in the bridge's terms.
type Event struct {
	// ID is empty unless the daemon numbers its events.
	ID EventID
	// Bytes is the size of its JSON.
	Bytes int
	// Account is the receiving account. Its UUID is set if the envelope reveals it.
	Account channels.Person
	Sender  channels.Person
	// Peer is the other side of a direct chat.
	Peer channels.Person
	// Chat is where it happened, with what the envelope says about that chat.
	// Its ID is empty if the envelope names nobody.
	Chat channels.Chat
	// GroupChanged is set when a group's name, members or timer may be new.
	GroupChanged bool
	// Message is nil for what nobody needs to read, such as typing.
	Message *channels.Message
	Receipt *Receipt
	Typing  *Typing
	// Exception is the Java class of an error that kept the daemon from reading the envelope.
	Exception string
	// ServerTime is when Signal's server got the envelope, at the latest, on this machine's clock.
	ServerTime time.Time
}

// A Receipt says that the sender got, or read, some of the account's messages.
type Receipt struct {
	Read     bool
	Messages []channels.Timestamp
}

// Typing says that the sender has started or stopped writing in the chat.
type Typing struct {
	Started   bool
	Timestamp channels.Timestamp
}

// parseEvent translates the data of one stream event.
func parseEvent(data []byte) (Event, error) {
	var p payload
	if hasTooManyItems(data) || json.Unmarshal(data, &p) != nil || (p.Envelope == nil && p.Exception == nil) {
		return Event{}, errMalformed
	}
	if len(data) > maxWholeBytes {
		cutFields(reflect.ValueOf(&p), maxFieldBytes)
	}
	e := Event{Bytes: len(data), Account: channels.Person{Number: p.Account}}
	if p.Exception != nil {
		e.Exception = cmp.Or(channels.OneLine(p.Exception.Type, 80), "Exception")
	}
	if p.Envelope == nil {
		return e, nil
	}
	err := e.translate(p.Envelope)
	return e, err
}

func (e *Event) translate(env *envelope) error {
	e.Sender = e.person(env.SourceUUID, env.SourceNumber)
	e.Sender.Name = cut(env.SourceName, maxNameBytes)
	e.Peer = e.Sender
	e.ServerTime = time.Now().Add(-max(0, env.ServerDelivered.Time().Sub(env.ServerReceived.Time())))
	data, edit := env.Data, env.Edit
	if sent := env.Sync.Sent; sent != nil {
		// Only the account's own devices can sync.
		e.Account.UUID = cmp.Or(e.Sender.UUID, e.Account.UUID)
		e.Peer = e.person(sent.DestinationUUID, sent.DestinationNumber)
		data, edit = &sent.dataMessage, sent.Edit
	}
	if edit != nil {
		data = &edit.Data
		data.SetsTimer = false // an edit changes nothing but its text
	}
	if story := env.Story; story != nil && story.GroupID != "" {
		data = &dataMessage{Group: &groupInfo{ID: story.GroupID}}
	}
	if err := e.locate(data); err != nil {
		return err
	}

	m := &channels.Message{Channel: e.Chat.ID, Author: e.Sender.UUID, Timestamp: env.Timestamp}
	switch {
	case e.Exception == "UntrustedIdentityException":
		m.Kind = channels.KindSafetyNumber
	case e.Exception != "":
	case env.Story != nil:
		m.Kind = channels.KindStory
	case edit != nil:
		// Edits skip the daemon's group checks, so nothing but their text counts.
		m.Kind, m.Target = channels.KindEdit, channels.Ref{Author: m.Author, Timestamp: edit.Target}
		m.Content = e.editableContent(data)
	case data != nil:
		e.fillMessage(m, data)
	case env.Call.Offer != nil:
		m.Kind, m.Video = channels.KindCall, env.Call.Offer.Type == "VIDEO_CALL"
	case env.Receipt != nil:
		e.Receipt = &Receipt{env.Receipt.IsRead || env.Receipt.IsViewed, env.Receipt.Timestamps}
	case env.Typing != nil:
		e.Typing = &Typing{env.Typing.Action == "STARTED", env.Typing.Timestamp}
		if env.Typing.GroupID != "" {
			return e.locate(&dataMessage{Group: &groupInfo{ID: env.Typing.GroupID}})
		}
	}
	if m.Kind == "" {
		return nil
	}
	if data != nil {
		m.Timestamp, m.ExpiresIn = cmp.Or(data.Timestamp, m.Timestamp), max(data.ExpiresIn, 0)
	}
	if m.Timestamp <= 0 {
		return errMalformed
	}
	if e.Sender.Is(e.Account) {
		m.Origin = channels.FromPhone
	}
	if m.Kind == channels.KindMessage {
		e.Chat.Timer = &m.ExpiresIn
	}
	e.Message = m
	return nil
}

// locate works out the chat.
func (e *Event) locate(data *dataMessage) error {
	if data != nil && data.SetsTimer {
		e.Chat.Timer = &data.ExpiresIn
	}
	if data == nil || data.Group == nil {
		if e.Peer.UUID != "" {
			e.Chat.ID = channels.Direct(e.Peer.UUID)
		}
		return nil
	}
	id, err := channels.ParseGroup(data.Group.ID)
	if err != nil {
		return errMalformed
	}
	e.Chat.ID, e.Chat.Name, e.Peer = id, cut(data.Group.Name, maxNameBytes), channels.Person{}
	e.GroupChanged = data.Group.Type == "UPDATE"
	return nil
}

// person reads a reference to somebody, and notes the account's UUID in passing.
func (e *Event) person(uuid, number string) channels.Person {
	p := person(uuid, number)
	if number != "" && number == e.Account.Number {
		e.Account.UUID = cmp.Or(p.UUID, e.Account.UUID)
	}
	return p
}

func (e *Event) ref(uuid, number string, timestamp channels.Timestamp) channels.Ref {
	return channels.Ref{Author: e.person(uuid, number).UUID, Timestamp: timestamp}
}

func (e *Event) target(t *targetFields) channels.Ref {
	return e.ref(t.AuthorUUID, t.AuthorNumber, t.Timestamp)
}

// fillMessage leaves m.Kind empty if data holds nothing to read.
func (e *Event) fillMessage(m *channels.Message, data *dataMessage) {
	switch {
	case data.Reaction != nil:
		m.Kind, m.Target = channels.KindReaction, e.target(&data.Reaction.targetFields)
		m.Emoji, m.Removed, m.Story = cut(data.Reaction.Emoji, maxNameBytes), data.Reaction.IsRemove, e.story(data)
	case data.Delete != nil:
		m.Kind, m.Target = channels.KindDelete, channels.Ref{Author: m.Author, Timestamp: data.Delete.Timestamp}
	case data.AdminDelete != nil:
		// The daemon has checked the admin. A direct chat has none.
		if m.Channel.IsGroup() {
			m.Kind, m.Target, m.ByAdmin = channels.KindDelete, e.target(data.AdminDelete), true
		}
	case data.Vote != nil:
		m.Kind, m.Choices = channels.KindVote, data.Vote.Choices
		m.Target = e.ref(data.Vote.AuthorUUID, data.Vote.AuthorNumber, data.Vote.Target)
	case data.PollEnd != nil:
		m.Kind, m.Target = channels.KindPollEnd, channels.Ref{Author: m.Author, Timestamp: data.PollEnd.Timestamp}
	case data.Pin != nil:
		m.Kind, m.Target = channels.KindPin, e.target(data.Pin)
	case data.Unpin != nil:
		m.Kind, m.Target, m.Removed = channels.KindPin, e.target(data.Unpin), true
	case data.SetsTimer:
		m.Kind, m.Timer = channels.KindTimer, data.ExpiresIn
	case data.ViewOnce:
		m.Kind, m.ViewOnce = channels.KindMessage, true
	case data.Message != "" || len(data.Attachments)+len(data.Contacts) > 0 ||
		data.Sticker != nil || data.Poll != nil || data.Payment != nil:
		m.Kind, m.Content = channels.KindMessage, e.content(data)
	}
}

// editableContent returns the part of a message that an edit can replace.
func (e *Event) editableContent(data *dataMessage) channels.Content {
	c := channels.Content{Body: e.text(cut(string(data.Message), MaxBodyBytes), data.styling)}
	for _, p := range data.Previews {
		c.Links = append(c.Links, channels.Link{URL: p.URL, Title: p.Title, Description: p.Description, HasImage: p.Image != nil})
	}
	for _, file := range data.Attachments {
		// Since 0.14.0 the daemon inlines the whole text, but still lists the file.
		if file.ContentType == longTextType && (file.Size == 0 || int64(len(data.Message)) < file.Size) {
			c.LongText = &channels.Attachment{ID: file.ID, Size: file.Size}
		}
	}
	if len(data.Message) > MaxBodyBytes {
		c.LongText = &channels.Attachment{Size: int64(len(data.Message))} // the agent is told that the rest is missing
	}
	// The ranges of a long text reach past its beginning.
	if c.LongText == nil {
		c.Body = c.Body.Clamp()
	}
	return c
}

func (e *Event) content(data *dataMessage) channels.Content {
	c := e.editableContent(data)
	c.Story, c.Sticker, c.Payment = e.story(data), data.Sticker != nil, data.Payment != nil
	for _, file := range data.Attachments {
		if file.ContentType != longTextType {
			c.Attachments = append(c.Attachments, file.described())
		}
	}
	if data.Payment != nil {
		c.PaymentNote = data.Payment.Note
	}
	if data.Sticker != nil {
		c.Attachments = append(c.Attachments, data.Sticker.described())
	}
	if q := data.Quote; q != nil {
		c.Quote = &channels.Quote{Ref: e.ref(q.AuthorUUID, q.AuthorNumber, q.ID), Body: e.text(q.Text, q.styling).Clamp()}
		if len(q.Attachments) > 0 {
			c.Quote.File = cmp.Or(q.Attachments[0].Filename, q.Attachments[0].ContentType)
			c.Quote.Thumbnail = q.Attachments[0].thumbnail()
		}
	}
	c.Poll = (*channels.Poll)(data.Poll)
	for _, contact := range data.Contacts {
		c.Contacts = append(c.Contacts, contact.card())
	}
	return c
}

// mediaType returns the type that a sender declared, or "" if it is malformed.
func mediaType(declared string) string {
	declared, _, _ = strings.Cut(declared, ";")
	if parsed, _, err := mime.ParseMediaType(declared); err == nil && strings.Contains(parsed, "/") {
		return parsed
	}
	return ""
}

func (e *Event) story(data *dataMessage) *channels.Ref {
	if data.Story == nil {
		return nil
	}
	return new(e.ref(data.Story.AuthorUUID, data.Story.AuthorNumber, data.Story.Timestamp))
}

func (e *Event) text(plain string, s styling) markdown.Text {
	text := markdown.Text{Plain: plain, Ranges: s.Styles}
	for _, m := range s.Mentions {
		if who := e.person(m.UUID, m.Number).UUID; who != "" {
			text.Mentions = append(text.Mentions, markdown.Mention{UUID: string(who), Start: m.Start, Length: m.Length})
		}
	}
	return text
}

func (c sharedContact) card() channels.Card {
	joined := func(parts ...string) string { return strings.Join(strings.Fields(strings.Join(parts, " ")), " ") }
	name := joined(c.Name.Prefix, c.Name.Given, c.Name.Middle, c.Name.Family, c.Name.Suffix)
	card := channels.Card{Name: cmp.Or(name, c.Name.Nickname), HasPhoto: c.Avatar != nil}
	for _, detail := range slices.Concat(c.Phones, c.Emails) {
		if label := cmp.Or(detail.Label, strings.ToLower(detail.Type)); label != "" && label != "custom" {
			detail.Value += " (" + label + ")"
		}
		card.Details = append(card.Details, detail.Value)
	}
	for _, a := range c.Addresses {
		card.Details = append(card.Details, joined(a.Street, a.Box, a.Neighborhood, a.Postcode, a.City, a.Region, a.Country))
	}
	if c.Organization != "" {
		card.Details = append(card.Details, c.Organization)
	}
	if name != "" && c.Name.Nickname != "" && c.Name.Nickname != name {
		card.Details = append(card.Details, "called "+c.Name.Nickname)
	}
	return card
}
