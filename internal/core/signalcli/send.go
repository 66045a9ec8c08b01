package signalcli

import (
	"context"
	"errors"
	"fmt"
	"time"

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
	// Recipient is a UUID, a number in E.164 form or "u:" and a username. The
	// daemon turns anything else into a phone number.
	Recipient string
	Group     channels.ID
	// Self is Note to Self, for a daemon that hasn't told its number.
	Self bool
	// NotifySelf makes a Note to Self ring the phone, instead of only syncing.
	NotifySelf bool
}

type targetParams struct {
	onAccount
	Recipients []string `json:"recipient,omitempty"`
	Group      string   `json:"groupId,omitempty"`
	Self       bool     `json:"noteToSelf,omitempty"`
	NotifySelf bool     `json:"notifySelf,omitempty"`
}

func (c *Client) to(t Target) targetParams {
	params := targetParams{onAccount: c.on(), Group: t.Group.Group(), Self: t.Self, NotifySelf: t.NotifySelf}
	if t.Group == "" && !t.Self {
		params.Recipients = []string{t.Recipient}
	}
	return params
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
	Timestamp channels.Timestamp
	Results   []Result
	// Group is set for one that was created or joined, or that an admin has yet to let the account into.
	Group         channels.ID
	OnlyRequested bool
}

// A Result is one recipient's part of [Sent].
type Result struct {
	To         channels.Person
	Status     Status
	RetryAfter time.Duration
	// CaptchaToken is set if the rate limit is one that a solved captcha lifts.
	CaptchaToken string
}

type sendResult struct {
	Timestamp channels.Timestamp `json:"timestamp"`
	Results   []struct {
		Address    address `json:"recipientAddress"`
		Type       Status  `json:"type"`
		RetryAfter int     `json:"retryAfterSeconds"`
		Token      string  `json:"token"`
	} `json:"results"`
	Group         string `json:"groupId"`
	OnlyRequested bool   `json:"onlyRequested"`
}

func send[P any](ctx context.Context, c *Client, method string, params P) (Sent, error) {
	result, err := call[sendResult](ctx, c, method, params)
	if rpc, ok := errors.AsType[*RPCError](err); ok && rpc.Data.Response != nil && len(rpc.Data.Response.Results) > 0 {
		result, err = *rpc.Data.Response, nil
	}
	sent := Sent{Timestamp: result.Timestamp, OnlyRequested: result.OnlyRequested}
	sent.Group, _ = channels.ParseGroup(result.Group) // most results have none
	for _, r := range result.Results {
		sent.Results = append(sent.Results, Result{r.Address.person(), r.Type, time.Duration(r.RetryAfter) * time.Second, r.Token})
	}
	return sent, err
}

// MaxInlineBytes is the longest body of a message. The daemon uploads a longer text as a file.
const MaxInlineBytes = 2000

// Outgoing is a message to send.
type Outgoing struct {
	Body  markdown.Text
	Files []attachments.File
	// VoiceNote marks the one file as spoken. A daemon before 0.14.2 ignores it.
	VoiceNote bool
	Quote     *channels.Quote
	// Replaces makes this an edit. It is the timestamp of the latest version.
	Replaces channels.Timestamp
}

// Send sends a message or an edit. The error wraps [ErrUpload] if a file kept it from going out.
func (c *Client) Send(ctx context.Context, to Target, m Outgoing) (Sent, error) {
	params := struct {
		targetParams
		upload
		Message        string             `json:"message"`
		Styles         []string           `json:"textStyle,omitempty"`
		Mentions       []string           `json:"mention,omitempty"`
		VoiceNote      bool               `json:"voiceNote,omitempty"`
		Replaces       channels.Timestamp `json:"editTimestamp,omitempty"`
		QuoteTimestamp channels.Timestamp `json:"quoteTimestamp,omitempty"`
		QuoteAuthor    channels.UUID      `json:"quoteAuthor,omitempty"`
		QuoteMessage   string             `json:"quoteMessage,omitempty"`
		QuoteStyles    []string           `json:"quoteTextStyle,omitempty"`
		QuoteMentions  []string           `json:"quoteMention,omitempty"`
	}{targetParams: c.to(to), Message: m.Body.Plain, upload: upload{m.Files}, VoiceNote: m.VoiceNote, Replaces: m.Replaces}
	params.Styles, params.Mentions = rangeParams(m.Body)
	if q := m.Quote; q != nil {
		params.QuoteTimestamp, params.QuoteAuthor, params.QuoteMessage = q.Timestamp, q.Author, q.Body.Plain
		params.QuoteStyles, params.QuoteMentions = rangeParams(q.Body)
	}
	sent, err := send(ctx, c, "send", params)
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

// React adds or removes a reaction. The author is a UUID or a number.
func (c *Client) React(ctx context.Context, to Target, author string, target channels.Timestamp, emoji string, remove bool) (Sent, error) {
	return send(ctx, c, "sendReaction", struct {
		targetParams
		Emoji     string             `json:"emoji"`
		Author    string             `json:"targetAuthor"`
		Timestamp channels.Timestamp `json:"targetTimestamp"`
		Remove    bool               `json:"remove"`
	}{c.to(to), emoji, author, target, remove})
}

// Delete deletes one of the account's messages for everyone.
func (c *Client) Delete(ctx context.Context, to Target, target channels.Timestamp) (Sent, error) {
	return send(ctx, c, "remoteDelete", struct {
		targetParams
		Timestamp channels.Timestamp `json:"targetTimestamp"`
	}{c.to(to), target})
}

// Typing starts or stops the typing indicator, which lasts 15 seconds.
func (c *Client) Typing(ctx context.Context, to Target, stop bool) (Sent, error) {
	to.NotifySelf = false
	return send(ctx, c, "sendTyping", struct {
		targetParams
		Stop bool `json:"stop,omitempty"`
	}{c.to(to), stop})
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
