package server

import (
	"cmp"
	"encoding/base64"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/mcpl"
)

const (
	invitationsSet = "signal.invitations"
	maxHistory     = 200
	// maxCoalescedBytes is the most content, as JSON, that agent-framework takes with coalesce.
	maxCoalescedBytes = 1 << 20
)

// featureSets are apart wherever a host may deny a capability, since one denial
// disables a whole set.
func featureSets() []mcpl.FeatureSet {
	ontology := &mcpl.Ontology{CoreTags: exslices.CastToString[string](channels.AllTags()), Treatment: []mcpl.Treatment{
		{TagsAny: []string{string(channels.TagAddressed)}, Behavior: "immediate"},
		{TagsAny: []string{string(channels.TagAmbient)}, Behavior: "mute"},
	}}
	return []mcpl.FeatureSet{
		{
			Name: "signal.messaging", Description: "Signal direct chats and groups as channels, and the tools to use them",
			Uses: []mcpl.Capability{mcpl.Tools, mcpl.Register, mcpl.Incoming, mcpl.Publish}, Ontology: ontology,
			Optional: []mcpl.Capability{mcpl.Lifecycle}, // without it, every channel stays open
		},
		{
			Name: invitationsSet, Description: "Messages addressed to the agent in a closed channel",
			Uses: []mcpl.Capability{mcpl.PushEvents}, Ontology: ontology,
		},
		{Name: "signal.typing", Description: "The typing indicator", Uses: []mcpl.Capability{mcpl.Typing}},
		{Name: "signal.acknowledge", Description: "A reaction that shows a message was seen", Uses: []mcpl.Capability{mcpl.Acknowledge}},
	}
}

func descriptor(chat channels.Chat) mcpl.Descriptor {
	d := mcpl.Descriptor{
		ID: string(chat.ID), Type: "group", Label: chat.Label(), Direction: "bidirectional", InitiallyOpen: true,
		Address: mcpl.Address{ChannelID: cmp.Or(chat.ID.Group(), string(chat.ID.Person()))},
	}
	if !chat.ID.IsGroup() {
		d.Type, d.Metadata = "dm", mcpl.ChannelMetadata{RecipientID: string(chat.ID.Person()), RecipientName: chat.Name}
	}
	d.Metadata.ChannelType = d.Type
	d.Capabilities.History.MaxMessages, d.Capabilities.History.SupportsBefore = maxHistory, true
	d.Capabilities.Acknowledgment.Kind, d.Capabilities.Acknowledgment.SupportsValue = "reaction", true
	d.Capabilities.Publish.Target = "exact"
	return d
}

// chatOf reads a channel's id, or the address that hosts take for an alias of it.
func chatOf(ref mcpl.ChannelRef) (channels.ID, error) {
	return channels.ParseChat(cmp.Or(ref.ChannelID, ref.Address.ChannelID))
}

func message(d delivery.Message) mcpl.Message {
	m := mcpl.Message{
		ChannelID: string(d.Channel),
		MessageID: d.Subject().Timestamp.String(),
		EventID:   d.EventID(),
		Author:    mcpl.Author{ID: cmp.Or(string(d.Author), "self"), Name: d.AuthorName},
		Timestamp: d.Timestamp.Time().Format("2006-01-02T15:04:05.000Z"),
		Content:   []mcpl.Block{{Type: "text", Text: d.Text}},
		Tags:      exslices.CastToString[string](d.Tags),
	}
	if d.LastRefusal == tooLarge && len(d.Images) > 0 {
		m.Content[0].Text += "\n[the host refused the images; signal_get_attachment fetches them]"
		return m
	}
	for _, image := range d.Images {
		m.Content = append(m.Content, mcpl.Block{Type: "image", Data: image.Data, MIME: image.MIME})
	}
	return m
}

// coalesce returns nil for what is never replaced, such as a reaction, and for
// content that a host would refuse to keep for replacing.
func coalesce(d delivery.Message, content []mcpl.Block) *mcpl.Coalesce {
	size := 0
	for _, block := range content {
		const frame, escaped = 100, len(`\u0000`)
		size += frame + escaped*len(block.Text) + base64.StdEncoding.EncodedLen(len(block.Data))
	}
	if size > maxCoalescedBytes {
		return nil
	}
	if d.Kind != channels.KindMessage && d.Kind != channels.KindEdit && d.Kind != channels.KindDelete {
		return nil
	}
	if d.SeparateEdit {
		return &mcpl.Coalesce{Key: d.Key() + separateEditSuffix}
	}
	return &mcpl.Coalesce{Key: d.Key(), Initial: d.Kind == channels.KindMessage, Retract: d.Kind == channels.KindDelete}
}

func invitation(d delivery.Message, missed missed, coalescing mcpl.Coalescing) mcpl.Event {
	m := message(d)
	event := mcpl.Event{
		FeatureSet: invitationsSet, EventID: m.EventID, Timestamp: m.Timestamp, Tags: m.Tags, Payload: mcpl.Payload{Content: m.Content},
		Origin: mcpl.Origin{
			Source: "signal", ChannelID: m.ChannelID, MessageID: m.MessageID, AuthorID: m.Author.ID, AuthorName: m.Author.Name,
			IsDM: !d.Channel.IsGroup(), MissedMessages: missed.messages, MissedCharacters: missed.characters,
		},
	}
	if d.Channel.IsGroup() {
		event.Origin.ChannelName = d.ChatName
	}
	if coalescing.Push {
		event.Coalesce = coalesce(d, m.Content)
	}
	if event.Coalesce != nil && coalescing.ChannelPush {
		event.Coalesce.ChannelID = m.ChannelID
	}
	return event
}
