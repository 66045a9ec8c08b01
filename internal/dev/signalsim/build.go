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
	sender, _ := event.origin()
	b := builder{Daemon: d, owner: a.Person, timestamp: timestamp}
	wire := b.from(sender)
	event.fill(b, &wire)
	return Emitted{Timestamp: timestamp, Data: encode(wire), queued: time.Now(), sender: sender.UUID, hasProfileKey: isMessage}
}

func (b builder) from(source Person) wireEvent {
	b.addIfUnknown(source)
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

func (m Message) fill(b builder, event *wireEvent) {
	if !b.person(m.From.UUID).NoProfileKey && event.Envelope.Name != nil {
		event.Envelope.Name = &m.From.Name // the message brings the key to it
	}
	synced := m.From.UUID == b.owner.UUID
	peer := m.From
	if synced {
		peer = cmp.Or(m.To, m.From)
		b.addIfUnknown(peer)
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
		return
	}
	sent := wireSyncSent{Edit: edit, wireData: data}
	if m.Group == "" {
		sent.Destination, sent.Number, sent.UUID = orNull(peer.identifier()), orNull(peer.visibleNumber()), orNull(peer.UUID)
	}
	event.Envelope.Sync = &wireSync{Sent: sent}
}

// timer returns the message's lifetime, and applies a change of the chat's timer.
func (b builder) timer(m Message, peer Person) int {
	chatTimer := new(int)
	if group := b.byID[m.Group]; group != nil {
		chatTimer = &group.ExpiresIn
	} else if known := b.byUUID[peer.UUID]; known != nil && m.Group == "" {
		chatTimer = &known.ExpiresIn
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
		Quote: b.quote(m.Quote), Mentions: mapped(m.Mentions, b.mention), Styles: m.Styles, Group: b.groupInfo(m),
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
	if group := b.byID[m.Group]; group != nil {
		info.Name, info.Revision = orNull(group.Name), group.Revision
	}
	return info
}

func (b builder) quote(q *Quote) *wireQuote {
	if q == nil {
		return nil
	}
	files := mapped(q.Files, func(file QuotedFile) wireQuotedFile {
		return wireQuotedFile{file.ContentType, orNull(file.Filename), b.download(file.Thumbnail)}
	})
	return &wireQuote{q.Timestamp, b.author(q.Author), q.Text, mapped(q.Mentions, b.mention), files, q.Styles}
}

func (b builder) mention(m Mention) wireMention {
	who := b.author(m.Person)
	return wireMention{who.Author, who.Number, who.UUID, m.Start, m.Length}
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

func (r Receipt) fill(b builder, event *wireEvent) {
	event.Envelope.Receipt = &wireReceipt{
		When: b.timestamp, Delivery: r.Type == Delivered, Read: r.Type == Read, Viewed: r.Type == Viewed,
		Timestamps: append([]int64{}, r.Timestamps...),
	}
}

func (t Typing) fill(b builder, event *wireEvent) {
	event.Envelope.Typing = &wireTyping{Action: "STARTED", Timestamp: b.timestamp, Group: t.Group}
	if t.Stop {
		event.Envelope.Typing.Action = "STOPPED"
	}
}

func (e Exception) fill(_ builder, event *wireEvent) {
	event.Exception = &wireException{Message: orNull(e.Message), Type: e.Type}
}
