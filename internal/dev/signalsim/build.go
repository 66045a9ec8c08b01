package signalsim

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	inlineTextLimit = 2000 // UTF-8 bytes
	longTextType    = "text/x-signal-plain"
	transitMillis   = 120 // from the sender's clock to the server's
)

// builder turns an Event into its wire shape, under the daemon's lock.
type builder struct {
	*Daemon
	owner     Person
	timestamp int64
}

func (d *Daemon) encodeEvent(a *account, event Event, timestamp int64) Emitted {
	_, isMessage := event.(Message)
	return Emitted{
		Timestamp: timestamp, Data: encode(event.envelope(builder{Daemon: d, owner: a.Person, timestamp: timestamp})),
		queued: time.Now(), sender: event.sender().UUID, hasProfileKey: isMessage,
	}
}

func (b builder) from(source Person) wireEvent {
	b.meet(source)
	source = b.seenByUUID(source)
	envelope := wireEnvelope{
		Source: orNull(source.identifier()), Number: orNull(source.visibleNumber()), UUID: orNull(source.UUID),
		Timestamp: b.timestamp, Received: b.timestamp + transitMillis, Delivered: b.timestamp + transitMillis,
	}
	if envelope.Source != nil {
		envelope.Name, envelope.Device = &source.Name, new(1)
	}
	return wireEvent{Envelope: envelope, Account: b.owner.Number}
}

func (m Message) envelope(b builder) wireEvent {
	event := b.from(m.From)
	if !b.person(m.From.UUID).NoProfileKey && event.Envelope.Name != nil {
		event.Envelope.Name = &m.From.Name // the message brings the key to it
	}
	synced := m.From.UUID == b.owner.UUID
	peer := m.From
	if synced {
		peer = cmp.Or(m.To, m.From)
		b.meet(peer)
		peer = b.seenByUUID(peer)
	}
	data := b.data(m)
	data.ExpiresIn = b.timer(m, peer)
	var edit *wireEdit
	if m.EditOf != 0 {
		edit, data = &wireEdit{Target: m.EditOf, Data: data}, nil
	}
	if !synced {
		event.Envelope.Data, event.Envelope.Edit = data, edit
		return event
	}
	sent := wireSyncSent{Edit: edit, wireData: data}
	if m.Group == "" {
		sent.Destination, sent.Number, sent.UUID = orNull(peer.identifier()), orNull(peer.visibleNumber()), orNull(peer.UUID)
	}
	event.Envelope.Sync = &wireSync{Sent: sent}
	return event
}

// timer returns the message's lifetime, and applies a change of the chat's timer.
func (b builder) timer(m Message, peer Person) int {
	chatTimer := new(int)
	if group := b.group(m.Group); group != nil {
		chatTimer = &group.ExpiresIn
	} else if i, known := b.personAt[peer.UUID]; known && m.Group == "" {
		chatTimer = &b.people[i].ExpiresIn
	}
	if m.TimerUpdate {
		*chatTimer = m.ExpiresIn
	}
	return cmp.Or(m.ExpiresIn, *chatTimer)
}

func (b builder) data(m Message) *wireData {
	m = b.withLongText(m)
	data := &wireData{
		Timestamp: b.timestamp, Message: orNull(m.Text), TimerUpdate: m.TimerUpdate, ViewOnce: m.ViewOnce,
		Quote: b.quote(m.Quote), Mentions: b.mentions(m.Mentions), Styles: m.Styles, Group: b.groupInfo(m),
		Sticker: m.Sticker, Poll: m.Poll, Delete: wireDelete{m.Delete}, ClosePoll: wireClosePoll{m.ClosePoll},
		Unpin: b.target(m.Unpin), AdminDelete: b.target(m.AdminDelete),
	}
	for _, file := range m.Attachments {
		data.Attachments = append(data.Attachments, *b.download(&file))
	}
	for _, p := range m.Previews {
		data.Previews = append(data.Previews, wirePreview{p.URL, p.Title, p.Description, b.download(p.Image)})
	}
	if r := m.Reaction; r != nil {
		data.Reaction = &wireReaction{r.Emoji, b.target(&Ref{r.Author, r.Timestamp}), r.Remove}
	}
	if v := m.Vote; v != nil {
		data.Vote = &wireVote{b.author(v.Author), v.Timestamp, append([]int{}, v.Options...), v.Count}
	}
	if m.Pin != nil {
		data.Pin = &wirePin{b.target(m.Pin), -1}
	}
	if s := m.StoryReply; s != nil {
		who := b.author(s.Author)
		data.Story = &wireStoryReply{who.Number, who.UUID, s.Timestamp}
	}
	return data
}

func (b builder) withLongText(m Message) Message {
	if len(m.Text) <= inlineTextLimit {
		return m
	}
	if !slices.ContainsFunc(m.Attachments, func(a Attachment) bool { return a.ContentType == longTextType }) {
		m.Attachments = append(slices.Clip(m.Attachments), Attachment{ContentType: longTextType, Data: []byte(m.Text)})
	}
	if b.olderThan("0.14.0") {
		m.Text = strings.ToValidUTF8(m.Text[:inlineTextLimit], "")
	}
	return m
}

func (b builder) groupInfo(m Message) *wireGroupInfo {
	if m.Group == "" {
		return nil
	}
	info := &wireGroupInfo{ID: m.Group, Type: "DELIVER"}
	if m.GroupUpdate {
		info.Type = "UPDATE"
	}
	if group := b.group(m.Group); group != nil {
		info.Name, info.Revision = orNull(group.Name), group.Revision
	}
	return info
}

func (b builder) quote(q *Quote) *wireQuote {
	if q == nil {
		return nil
	}
	files := make([]wireQuotedFile, len(q.Files))
	for i, file := range q.Files {
		files[i] = wireQuotedFile{file.ContentType, orNull(file.Filename), b.download(file.Thumbnail)}
	}
	return &wireQuote{q.Timestamp, b.author(q.Author), q.Text, b.mentions(q.Mentions), files, q.Styles}
}

func (b builder) mentions(list []Mention) (wire []wireMention) {
	for _, m := range list {
		who := b.author(m.Person)
		wire = append(wire, wireMention{who.Author, who.Number, who.UUID, m.Start, m.Length})
	}
	return wire
}

func (b builder) author(p Person) wireAuthor {
	p = b.seenByUUID(p)
	return wireAuthor{p.identifier(), orNull(p.visibleNumber()), orNull(p.UUID)}
}

func (b builder) target(ref *Ref) *wireTarget {
	if ref == nil {
		return nil
	}
	who := b.author(ref.Author)
	return &wireTarget{who.Author, who.Number, who.UUID, ref.Timestamp}
}

func (r Receipt) envelope(b builder) wireEvent {
	event := b.from(r.From)
	event.Envelope.Receipt = &wireReceipt{
		When: b.timestamp, Delivery: r.Type == Delivered, Read: r.Type == Read, Viewed: r.Type == Viewed,
		Timestamps: append([]int64{}, r.Timestamps...),
	}
	return event
}

func (t Typing) envelope(b builder) wireEvent {
	event := b.from(t.From)
	event.Envelope.Typing = &wireTyping{Action: "STARTED", Timestamp: b.timestamp, Group: t.Group}
	if t.Stop {
		event.Envelope.Typing.Action = "STOPPED"
	}
	return event
}

func (e Exception) envelope(b builder) wireEvent {
	event := b.from(e.From)
	event.Exception = &wireException{Message: orNull(e.Message), Type: e.Type}
	return event
}
