package tools

import (
	"fmt"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

// maxShownBytes of a text fit in a result even if JSON escapes every one.
const maxShownBytes = 10000

// A Message is how results and the command line show a message.
type Message struct {
	ChannelID channels.ID    `json:"channelId"`
	MessageID string         `json:"messageId"`
	Time      string         `json:"time"`
	Author    channels.UUID  `json:"author,omitempty"`
	Tags      []channels.Tag `json:"tags,omitempty"`
	// Text is what a channel would carry.
	Text string `json:"text"`
	// Rest says how to read on, if Text was cut.
	Rest string `json:"rest,omitempty"`
}

// Show returns the whole of a message.
func Show(d delivery.Message) Message {
	return Message{
		ChannelID: d.Channel, MessageID: d.Subject().Timestamp.String(), Time: d.Timestamp.Time().Format(time.RFC3339),
		Author: d.Author, Tags: d.Tags, Text: d.Text,
	}
}

// excerpt shows some bytes of a message's text, from an offset on.
func excerpt(d delivery.Message, offset, length int) Message {
	m, text := Show(d), []byte(d.Text)
	start := min(offset, len(text))
	for splitsCharacter(text, start) {
		start--
	}
	end := min(start+length, len(text))
	for splitsCharacter(text, end) {
		end--
	}
	m.Text = string(text[start:end])
	if start > 0 && start < end && text[start] != '\n' {
		m.Text = "  " + m.Text // a sender's words never start a line
	}
	if end < len(text) {
		m.Rest = fmt.Sprintf("call signal_read_messages with this channelId and messageId, and offset %d", end)
	}
	return m
}
