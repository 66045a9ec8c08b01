package signalsim

import (
	"bytes"
	"encoding/json"
	"strings"
)

// The types below are signal-cli's JSON records, with fields in wire order. A nil pointer without omitempty is null.

type wireEvent struct {
	Exception *wireException `json:"exception,omitempty"`
	Envelope  wireEnvelope   `json:"envelope"`
	Account   string         `json:"account"`
}

type wireException struct {
	Message *string `json:"message"`
	Type    string  `json:"type"`
}

type wireEnvelope struct {
	Source    *string      `json:"source"`
	Number    *string      `json:"sourceNumber"`
	UUID      *string      `json:"sourceUuid"`
	Name      *string      `json:"sourceName"`
	Device    *int         `json:"sourceDevice"`
	Timestamp int64        `json:"timestamp"`
	Received  int64        `json:"serverReceivedTimestamp"`
	Delivered int64        `json:"serverDeliveredTimestamp"`
	Data      *wireData    `json:"dataMessage,omitempty"`
	Edit      *wireEdit    `json:"editMessage,omitempty"`
	Sync      *wireSync    `json:"syncMessage,omitempty"`
	Receipt   *wireReceipt `json:"receiptMessage,omitempty"`
	Typing    *wireTyping  `json:"typingMessage,omitempty"`
}

type wireData struct {
	Timestamp   int64            `json:"timestamp"`
	Message     *string          `json:"message"`
	ExpiresIn   int              `json:"expiresInSeconds"`
	TimerUpdate bool             `json:"isExpirationUpdate"`
	ViewOnce    bool             `json:"viewOnce"`
	Reaction    *wireReaction    `json:"reaction,omitempty"`
	Quote       *wireQuote       `json:"quote,omitempty"`
	Mentions    []wireMention    `json:"mentions,omitempty"`
	Previews    []wirePreview    `json:"previews,omitempty"`
	Attachments []wireAttachment `json:"attachments,omitempty"`
	Sticker     *Sticker         `json:"sticker,omitempty"`
	Delete      wireDelete       `json:"remoteDelete,omitzero"`
	Poll        *Poll            `json:"pollCreate,omitempty"`
	Vote        *wireVote        `json:"pollVote,omitempty"`
	ClosePoll   wireClosePoll    `json:"pollTerminate,omitzero"`
	Styles      []Style          `json:"textStyles,omitempty"`
	Group       *wireGroupInfo   `json:"groupInfo,omitempty"`
	Story       *wireStoryReply  `json:"storyContext,omitempty"`
	Pin         *wirePin         `json:"pinMessage,omitempty"`
	Unpin       *wireTarget      `json:"unpinMessage,omitempty"`
	AdminDelete *wireTarget      `json:"adminDelete,omitempty"`
}

type wireEdit struct {
	Target int64     `json:"targetSentTimestamp"`
	Data   *wireData `json:"dataMessage"`
}

type wireSync struct {
	Sent wireSyncSent `json:"sentMessage"`
}

type wireSyncSent struct {
	Destination *string   `json:"destination"`
	Number      *string   `json:"destinationNumber"`
	UUID        *string   `json:"destinationUuid"`
	Edit        *wireEdit `json:"editMessage,omitempty"`
	*wireData
}

type wireReceipt struct {
	When       int64   `json:"when"`
	Delivery   bool    `json:"isDelivery"`
	Read       bool    `json:"isRead"`
	Viewed     bool    `json:"isViewed"`
	Timestamps []int64 `json:"timestamps"`
}

type wireTyping struct {
	Action    string `json:"action"`
	Timestamp int64  `json:"timestamp"`
	Group     string `json:"groupId,omitempty"`
}

type wireTarget struct {
	Author    string  `json:"targetAuthor"`
	Number    *string `json:"targetAuthorNumber"`
	UUID      *string `json:"targetAuthorUuid"`
	Timestamp int64   `json:"targetSentTimestamp"`
}

type wireAuthor struct {
	Author string  `json:"author"`
	Number *string `json:"authorNumber"`
	UUID   *string `json:"authorUuid"`
}

type wireReaction struct {
	Emoji string `json:"emoji"`
	*wireTarget
	Remove bool `json:"isRemove"`
}

type wirePin struct {
	*wireTarget
	Duration int `json:"pinDurationSeconds"`
}

type wireQuote struct {
	ID int64 `json:"id"`
	wireAuthor
	Text     string           `json:"text"`
	Mentions []wireMention    `json:"mentions,omitempty"`
	Files    []wireQuotedFile `json:"attachments"`
	Styles   []Style          `json:"textStyles,omitempty"`
}

type wireQuotedFile struct {
	ContentType string          `json:"contentType"`
	Filename    *string         `json:"filename"`
	Thumbnail   *wireAttachment `json:"thumbnail,omitempty"`
}

type wireMention struct {
	Name   string  `json:"name"`
	Number *string `json:"number"`
	UUID   *string `json:"uuid"`
	Start  int     `json:"start"`
	Length int     `json:"length"`
}

type wirePreview struct {
	URL         string          `json:"url"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Image       *wireAttachment `json:"image"`
}

type wireAttachment struct {
	ContentType string  `json:"contentType"`
	Filename    *string `json:"filename"`
	ID          string  `json:"id"`
	Size        *int    `json:"size"`
	Width       *int    `json:"width"`
	Height      *int    `json:"height"`
	Caption     *string `json:"caption"`
	Uploaded    int64   `json:"uploadTimestamp"`
}

type wireDelete struct {
	Timestamp int64 `json:"timestamp"`
}

type wireClosePoll struct {
	Target int64 `json:"targetSentTimestamp"`
}

type wireVote struct {
	wireAuthor
	Target  int64 `json:"targetSentTimestamp"`
	Options []int `json:"optionIndexes"`
	Count   int   `json:"voteCount"`
}

type wireGroupInfo struct {
	ID       string  `json:"groupId"`
	Name     *string `json:"groupName"`
	Revision int     `json:"revision"`
	Type     string  `json:"type"`
}

type wireStoryReply struct {
	Number    *string `json:"authorNumber"`
	UUID      *string `json:"authorUuid"`
	Timestamp int64   `json:"sentTimestamp"`
}

// orNull makes a zero value null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// encode writes JSON as Jackson does, which leaves HTML and the Unicode line separators unescaped.
func encode[T any](value T) json.RawMessage {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only this package's plain records get here
	}
	data := bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	if bytes.Contains(data, []byte(`\u202`)) {
		return []byte(strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029").Replace(string(data)))
	}
	return data
}
