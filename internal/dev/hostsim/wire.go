package hostsim

import (
	"encoding/json"
	"fmt"
	"strings"
)

// JSON-RPC and MCPL error codes.
const (
	CodeParseError       = -32700
	CodeInvalidRequest   = -32600
	CodeMethodNotFound   = -32601
	CodeInvalidParams    = -32602
	CodeTransient        = -32000
	CodeSetDisabled      = -32001
	CodeCapabilityDenied = -32002
	CodeNotPermitted     = -32017
	CodeUnknownChannel   = -32023
)

// A Frame is a JSON-RPC request, notification or response.
type Frame struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// An Error is a JSON-RPC error.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (code %d)", e.Message, e.Code) }

// A Block is one piece of content.
type Block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	Data     []byte          `json:"data,omitempty"`
	MIMEType string          `json:"mimeType,omitempty"`
	Resource json.RawMessage `json:"resource,omitempty"`
}

// Content is the body of a message or of a tool's result.
type Content []Block

// Text returns content that is one text block.
func Text(text string) Content { return Content{{Type: "text", Text: text}} }

// Text joins the text blocks, as a model would read them.
func (c Content) Text() string {
	var texts []string
	for _, block := range c.OfType("text") {
		texts = append(texts, block.Text)
	}
	return strings.Join(texts, "\n")
}

// OfType returns the blocks of one type, such as "image".
func (c Content) OfType(blockType string) Content {
	var blocks Content
	for _, block := range c {
		if block.Type == blockType {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// A Channel is the descriptor that a server registers.
type Channel struct {
	ID            string          `json:"id"`
	Type          string          `json:"type"`
	Label         string          `json:"label"`
	Direction     string          `json:"direction"`
	Address       json.RawMessage `json:"address,omitempty"`
	Metadata      ChannelMetadata `json:"metadata,omitzero"`
	InitiallyOpen bool            `json:"initiallyOpen,omitempty"`
	Capabilities  json.RawMessage `json:"capabilities,omitempty"`
}

// ChannelMetadata is what hosts read to recognize a direct chat.
type ChannelMetadata struct {
	ChannelType   string `json:"channelType,omitempty"`
	RecipientID   string `json:"recipientId,omitempty"`
	RecipientName string `json:"recipientName,omitempty"`
}

// A Message is an entry of channels/incoming or of a channel's history.
type Message struct {
	ChannelID string          `json:"channelId"`
	MessageID string          `json:"messageId"`
	EventID   string          `json:"eventId,omitempty"`
	Author    Author          `json:"author"`
	Timestamp string          `json:"timestamp"`
	Content   Content         `json:"content"`
	Tags      []string        `json:"tags"`
	Coalesce  *Coalesce       `json:"coalesce,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
}

// Text returns what a model would read of the message.
func (m Message) Text() string { return m.Content.Text() }

// An Author wrote a message.
type Author struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Coalesce ties a message's creation, edits and deletion together.
type Coalesce struct {
	Key       string `json:"key"`
	ChannelID string `json:"channelId,omitempty"`
	Initial   bool   `json:"initial,omitempty"`
	Retract   bool   `json:"retract,omitempty"`
}

// A Push is the params of push/event.
type Push struct {
	FeatureSet string    `json:"featureSet"`
	EventID    string    `json:"eventId"`
	Timestamp  string    `json:"timestamp"`
	Origin     Origin    `json:"origin"`
	Tags       []string  `json:"tags"`
	Coalesce   *Coalesce `json:"coalesce"`
	Payload    struct {
		Content Content `json:"content"`
	} `json:"payload"`
}

// An Origin says where a pushed event came from, and so where a reply goes.
type Origin struct {
	Source           string `json:"source"`
	ChannelID        string `json:"mcplChannelId"`
	MessageID        string `json:"messageId"`
	AuthorID         string `json:"authorId"`
	AuthorName       string `json:"authorName"`
	ChannelName      string `json:"channelName"`
	IsDM             bool   `json:"isDM"`
	MissedMessages   int    `json:"missedMessages"`
	MissedCharacters int    `json:"missedCharacters"`
}

func (p *Push) message() Message {
	return Message{
		ChannelID: p.Origin.ChannelID,
		MessageID: p.Origin.MessageID,
		EventID:   p.EventID,
		Author:    Author{ID: p.Origin.AuthorID, Name: p.Origin.AuthorName},
		Timestamp: p.Timestamp,
		Content:   p.Payload.Content,
		Tags:      p.Tags,
		Coalesce:  p.Coalesce,
	}
}
