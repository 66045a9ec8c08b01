package mcpl

import "encoding/json"

// A Descriptor describes a channel to a host.
type Descriptor struct {
	ID            string              `json:"id"`
	Type          string              `json:"type"`
	Label         string              `json:"label"`
	Direction     string              `json:"direction"`
	Address       Address             `json:"address"`
	Metadata      ChannelMetadata     `json:"metadata"`
	InitiallyOpen bool                `json:"initiallyOpen"`
	Capabilities  ChannelCapabilities `json:"capabilities"`
}

// An Address identifies a channel to hosts that don't send its id.
type Address struct {
	ChannelID string `json:"channelId"`
}

// ChannelMetadata is how hosts recognise a direct chat and its person.
type ChannelMetadata struct {
	ChannelType   string `json:"channelType"`
	RecipientID   string `json:"recipientId,omitempty"`
	RecipientName string `json:"recipientName,omitempty"`
}

// ChannelCapabilities say what a channel can do.
type ChannelCapabilities struct {
	History struct {
		MaxMessages    int  `json:"maxMessages"`
		SupportsBefore bool `json:"supportsBeforeMessage"`
	} `json:"history"`
	Acknowledgment struct {
		Kind          string `json:"kind"`
		SupportsValue bool   `json:"supportsValue"`
	} `json:"acknowledgment"`
	Publish struct {
		Target string `json:"target"`
	} `json:"publish"`
}

// ChannelList is the params of channels/register and the result of channels/list.
type ChannelList struct {
	Channels []Descriptor `json:"channels"`
}

// A Block is a piece of content: text, an image or audio.
type Block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	Data []byte `json:"data,omitempty"`
	MIME string `json:"mimeType,omitempty"`
}

// A Message is one item of channels/incoming.
type Message struct {
	ChannelID string    `json:"channelId"`
	MessageID string    `json:"messageId"`
	EventID   string    `json:"eventId"`
	Author    Author    `json:"author"`
	Timestamp string    `json:"timestamp"`
	Content   []Block   `json:"content"`
	Tags      []string  `json:"tags"`
	Coalesce  *Coalesce `json:"coalesce,omitempty"`
}

// An Author is who wrote a [Message].
type Author struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Coalesce ties a message, its edits and its deletion together.
type Coalesce struct {
	Key       string `json:"key"`
	ChannelID string `json:"channelId,omitempty"`
	Initial   bool   `json:"initial,omitempty"`
	Retract   bool   `json:"retract,omitempty"`
}

// An Event is the params of push/event.
type Event struct {
	FeatureSet string    `json:"featureSet"`
	EventID    string    `json:"eventId"`
	Timestamp  string    `json:"timestamp"`
	Origin     Origin    `json:"origin"`
	Tags       []string  `json:"tags"`
	Payload    Payload   `json:"payload"`
	Coalesce   *Coalesce `json:"coalesce,omitempty"`
}

// An Origin says where an [Event] came from.
type Origin struct {
	Source string `json:"source"`
	// ChannelID is the reply route. Without it, a host may answer in another chat.
	ChannelID        string `json:"mcplChannelId"`
	MessageID        string `json:"messageId"`
	AuthorID         string `json:"authorId"`
	AuthorName       string `json:"authorName"`
	ChannelName      string `json:"channelName,omitempty"`
	IsDM             bool   `json:"isDM"`
	MissedMessages   int    `json:"missedMessages"`
	MissedCharacters int    `json:"missedCharacters"`
}

// A Payload is the content of an [Event].
type Payload struct {
	Content []Block `json:"content"`
}

// A ChannelRef names a channel in a host's request, by id or by address.
type ChannelRef struct {
	ChannelID string  `json:"channelId"`
	Address   Address `json:"address"`
}

// OpenParams is the params of channels/open.
type OpenParams struct {
	ChannelRef
	History *struct {
		Limit  int    `json:"limit"`
		Before string `json:"beforeMessageId"`
	} `json:"history"`
}

// OpenResult is the result of channels/open.
type OpenResult struct {
	Channel   Descriptor `json:"channel"`
	History   []Message  `json:"history,omitzero"`
	Truncated *bool      `json:"historyTruncated,omitempty"`
}

// CloseResult is the result of channels/close.
type CloseResult struct {
	Closed bool `json:"closed"`
}

// PublishParams is the params of channels/publish.
type PublishParams struct {
	ChannelRef
	Content []Block `json:"content"`
	// ThreadID is raw, because null and absent differ.
	ThreadID json.RawMessage `json:"threadId"`
}

// PublishResult is the result of channels/publish.
type PublishResult struct {
	Delivered bool            `json:"delivered"`
	Partial   bool            `json:"partial,omitempty"`
	MessageID string          `json:"messageId,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	ThreadID  json.RawMessage `json:"threadId,omitempty"`
}

// TypingParams is the params of channels/typing. Old hosts leave Op out.
type TypingParams struct {
	ChannelRef
	Op string `json:"op"`
}

// AcknowledgeParams is the params of channels/acknowledge.
type AcknowledgeParams struct {
	ChannelRef
	MessageID string `json:"messageId"`
	Value     string `json:"value"`
}

// AcknowledgeResult is the result of channels/acknowledge.
type AcknowledgeResult struct {
	Acknowledged   bool   `json:"acknowledged"`
	Representation string `json:"representation,omitempty"`
	Reason         string `json:"reason,omitempty"`
}
