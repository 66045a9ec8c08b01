package signalcli

import (
	"context"
	"errors"
	"fmt"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

// MaxFileBytes is the largest file that is sent, or fetched for an agent. The
// daemon reads no string over 20,000,000 characters, which is 15 MB in base64.
const MaxFileBytes = 14_000_000

// A Target is one conversation. The daemon takes several, but a group's error
// would hide what was sent to the others.
type Target struct {
	onAccount
	// Recipient is a UUID, a number in E.164 form or "u:" and a username. The
	// daemon turns anything else into a phone number.
	Recipient [1]string `json:"recipient,omitzero"`
	// Group is from [channels.ID.Group].
	Group string `json:"groupId,omitempty"`
	// Self is Note to Self, for a daemon that hasn't told its number.
	Self bool `json:"noteToSelf,omitempty"`
	// NotifySelf makes a Note to Self ring the phone, instead of only syncing.
	NotifySelf bool `json:"notifySelf,omitempty"`
}

// A Status is what became of a send for one recipient.
type Status string

// The daemon's per-recipient results.
const (
	Success        Status = "SUCCESS"
	NetworkFailure Status = "NETWORK_FAILURE"
	Unregistered   Status = "UNREGISTERED_FAILURE"
	Untrusted      Status = "IDENTITY_FAILURE"
	RateLimited    Status = "RATE_LIMIT_FAILURE"
)

// Sent is the daemon's report on a send. A send that reached nobody has one
// too, so success is what Results say.
type Sent struct {
	Timestamp channels.Timestamp `json:"timestamp"`
	Results   []Result           `json:"results"`
	// Group is the daemon's id of one that was created or joined, or that an admin has yet to let the account into.
	Group         string `json:"groupId"`
	OnlyRequested bool   `json:"onlyRequested"`
}

// A Result is one recipient's part of [Sent].
type Result struct {
	Address           address `json:"recipientAddress"`
	Status            Status  `json:"type"`
	RetryAfterSeconds int     `json:"retryAfterSeconds"`
	// CaptchaToken is set if the rate limit is one that a solved captcha lifts.
	CaptchaToken string `json:"token"`
}

// To returns the recipient.
func (r Result) To() channels.Person { return r.Address.person() }

func send[P any](ctx context.Context, c *Client, method string, params P, files ...attachments.File) (Sent, error) {
	sent, err := call[Sent](ctx, c, method, params, files...)
	if rpc, ok := errors.AsType[*RPCError](err); ok && len(rpc.Data.Response.Results) > 0 {
		return rpc.Data.Response, nil
	}
	return sent, err
}

// MaxInlineBytes is the longest body of a message. The daemon uploads a longer text as a file.
const MaxInlineBytes = 2000

// Outgoing is a message, a poll, an edit, a delete for everyone, a reaction, a vote or the end of a poll.
type Outgoing struct {
	// Message has the kind, target and content, as they would be received.
	channels.Message
	Files []attachments.File
	// Replaces is the timestamp of the latest version of an edit's target.
	Replaces channels.Timestamp
	// TargetAuthor names the author of a reaction's target, by a UUID or a number.
	TargetAuthor string
	// VoteCount must be higher than that of the vote before, which this one replaces.
	VoteCount int
}

// Send sends m. The error wraps [ErrUpload] if a file kept it from going out.
func (c *Client) Send(ctx context.Context, to Target, m Outgoing) (Sent, error) {
	to.onAccount = c.on()
	switch {
	case m.Kind == channels.KindReaction:
		return send(ctx, c, "sendReaction", struct {
			Target
			Emoji     string             `json:"emoji"`
			Author    string             `json:"targetAuthor"`
			Timestamp channels.Timestamp `json:"targetTimestamp"`
			Remove    bool               `json:"remove"`
		}{to, m.Emoji, m.TargetAuthor, m.Target.Timestamp, m.Removed})
	case m.Kind == channels.KindDelete:
		return send(ctx, c, "remoteDelete", struct {
			Target
			Timestamp channels.Timestamp `json:"targetTimestamp"`
		}{to, m.Target.Timestamp})
	case m.Poll != nil:
		return send(ctx, c, "sendPollCreate", struct {
			Target
			Question string   `json:"question"`
			Options  []string `json:"option"`
			Single   bool     `json:"noMulti"`
		}{to, m.Poll.Question, m.Poll.Options, !m.Poll.Multiple})
	case m.Kind == channels.KindVote:
		return send(ctx, c, "sendPollVote", struct {
			Target
			Author  channels.UUID      `json:"pollAuthor"`
			Poll    channels.Timestamp `json:"pollTimestamp"`
			Choices []int              `json:"option"`
			Count   int                `json:"voteCount"`
		}{to, m.Target.Author, m.Target.Timestamp, m.Choices, m.VoteCount})
	case m.Kind == channels.KindPollEnd:
		return send(ctx, c, "sendPollTerminate", struct {
			Target
			Poll channels.Timestamp `json:"pollTimestamp"`
		}{to, m.Target.Timestamp})
	}
	return c.sendText(ctx, to, m)
}

// sendText sends a message or an edit.
func (c *Client) sendText(ctx context.Context, to Target, m Outgoing) (Sent, error) {
	params := struct {
		Target
		Message        string             `json:"message"`
		Styles         []string           `json:"textStyle,omitempty"`
		Mentions       []string           `json:"mention,omitempty"`
		VoiceNote      bool               `json:"voiceNote,omitempty"` // a daemon before 0.14.2 ignores it
		Replaces       channels.Timestamp `json:"editTimestamp,omitempty"`
		QuoteTimestamp channels.Timestamp `json:"quoteTimestamp,omitempty"`
		QuoteAuthor    channels.UUID      `json:"quoteAuthor,omitempty"`
		QuoteMessage   string             `json:"quoteMessage,omitempty"`
		QuoteStyles    []string           `json:"quoteTextStyle,omitempty"`
		QuoteMentions  []string           `json:"quoteMention,omitempty"`
	}{Target: to, Message: m.Body.Plain, VoiceNote: len(m.Files) == 1 && m.Files[0].VoiceNote, Replaces: m.Replaces}
	params.Styles, params.Mentions = rangeParams(m.Body)
	if q := m.Quote; q != nil {
		params.QuoteTimestamp, params.QuoteAuthor, params.QuoteMessage = q.Timestamp, q.Author, q.Body.Plain
		params.QuoteStyles, params.QuoteMentions = rangeParams(q.Body)
	}
	sent, err := send(ctx, c, "send", params, m.Files...)
	if (len(m.Files) > 0 || len(m.Body.Plain) > MaxInlineBytes) && isUploadFailure(err, to.Group != "") {
		err = fmt.Errorf("%w (%w)", ErrUpload, err)
	}
	return sent, err
}

func rangeParams(text markdown.Text) (styles, mentions []string) {
	for _, r := range text.Ranges {
		styles = append(styles, fmt.Sprintf("%d:%d:%s", r.Start, r.Length, r.Style))
	}
	for _, m := range text.Mentions {
		mentions = append(mentions, fmt.Sprintf("%d:%d:%s", m.Start, m.Length, m.UUID))
	}
	return styles, mentions
}

// Typing starts or stops the typing indicator, which lasts 15 seconds.
func (c *Client) Typing(ctx context.Context, to Target, stop bool) (Sent, error) {
	to.onAccount, to.NotifySelf = c.on(), false
	return send(ctx, c, "sendTyping", struct {
		Target
		Stop bool `json:"stop,omitempty"`
	}{to, stop})
}

// MarkRead tells an author that their messages were read, also those in groups.
func (c *Client) MarkRead(ctx context.Context, author channels.UUID, messages []channels.Timestamp) (Sent, error) {
	return send(ctx, c, "sendReceipt", struct {
		onAccount
		// One string: the daemon mangles a UUID in an array into a phone number.
		Recipient  channels.UUID        `json:"recipient"`
		Timestamps []channels.Timestamp `json:"targetTimestamp"`
		Type       string               `json:"type"`
	}{c.on(), author, messages, "read"})
}
