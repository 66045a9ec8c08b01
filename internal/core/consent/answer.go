package consent

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/store"
)

// phoneClockSkew allows for the clock by which a phone dates its message.
const phoneClockSkew = 2 * time.Second

const quoteHint = "Several questions are open here. To answer one, quote it in your reply."

// Expecting implements [inbound.Interceptor].
func (s *Service) Expecting() ([]channels.ID, error) {
	return store.Read(s.log(), questions.Channels)
}

// takeAnswer takes a message if it answers exactly one question.
func takeAnswer(tx store.RecordTx, a inbound.Arrival) response {
	asked := questions.In(tx, a.Channel)
	if applyAnswerChange(tx, asked, a) {
		return response{}
	}
	var meant []questionRecord
	for _, r := range asked {
		switch q := r.Value; {
		case !slices.Contains(q.Audience, a.Author) && a.Author != a.Channel.Person():
		case !q.Answered && q.Sending.inProgress(tx):
			return response{handling: inbound.Deferred}
		case q.isOpen(tx) && q.mayBeMeantBy(a):
			meant = append(meant, r)
		}
	}
	fits := func(r questionRecord) bool { _, ok := r.Value.read(a); return ok }
	switch {
	case !slices.ContainsFunc(meant, fits) || tx.Has(a.Message) || tx.MayBeEcho(a.Message):
		return response{}
	case len(meant) > 1:
		return askToQuote(tx, meant, a.Timestamp)
	}
	recordAnswer(tx, meant[0], a)
	return response{handling: inbound.Taken}
}

// quotesQuestion reports whether a message quotes an open question, which makes it an answer rather than a command.
func quotesQuestion(tx store.RecordTx, a inbound.Arrival) bool {
	return a.Quote != nil && slices.ContainsFunc(questions.In(tx, a.Channel), func(r questionRecord) bool {
		return r.Value.isOpen(tx) && slices.Contains(r.Value.Messages, a.Quote.Timestamp)
	})
}

// mayBeMeantBy goes by what a message points to or, if to nothing, by when it was written.
func (q question) mayBeMeantBy(a inbound.Arrival) bool {
	switch {
	case q.Poll != (a.Kind == channels.KindVote):
		return false
	case a.Kind == channels.KindVote || a.Kind == channels.KindReaction:
		return slices.Contains(q.Messages, a.Target.Timestamp)
	case a.Kind != channels.KindMessage || a.Story != nil:
		return false
	case a.Quote != nil:
		return slices.Contains(q.Messages, a.Quote.Timestamp)
	}
	return a.Timestamp > q.LastAmbiguous && a.ServerTime.After(q.Asked) && a.Timestamp.Time().Add(phoneClockSkew).After(q.Asked)
}

// read returns the answer that a message gives.
func (q question) read(a inbound.Arrival) (text string, ok bool) {
	switch {
	case a.Kind == channels.KindVote && len(a.Choices) == 0:
		return "", true
	case a.Kind == channels.KindVote:
		if choice := a.Choices[0]; len(a.Choices) == 1 && choice >= 0 && choice < len(q.Options) {
			return q.Options[choice], true
		}
	case len(q.Options) > 0:
		said := cmp.Or(a.Body.Plain, a.Emoji)
		if choice, ok := (channels.Poll{Options: q.Options}).Choice(said); ok {
			return q.Options[choice], said != "" && !a.Removed
		}
	case a.Kind == channels.KindReaction:
		return channels.OneLine(a.Emoji, 16), !a.Removed
	default:
		return channels.Indent(a.Markdown), strings.TrimSpace(a.Markdown) != ""
	}
	return "", false
}

// askToQuote replies once for each new question. The message goes to the agent as any other.
func askToQuote(tx store.RecordTx, open []questionRecord, message channels.Timestamp) (r response) {
	for _, q := range open {
		if q.Value.LastAmbiguous == 0 {
			r.text = quoteHint
		}
		q.Value.LastAmbiguous = message
		saveQuestion(tx, q)
	}
	return r
}

// recordAnswer holds an answer back for the call that waits for it.
func recordAnswer(tx store.RecordTx, r questionRecord, a inbound.Arrival) {
	q, m := &r.Value, a.Message
	text, _ := q.read(a)
	m.Answer = true
	if m.Kind == channels.KindMessage && m.Quote == nil && len(q.Messages) > 0 {
		m.Quote = &channels.Quote{Ref: channels.Ref{Author: a.Account, Timestamp: q.Messages[0]}} // shows what a late answer is to
	}
	if len(q.Uncollected) == 0 {
		q.LateAt = tx.Now().Add(collectTime)
	}
	q.Uncollected = append(q.Uncollected, tx.AppendUnqueued(m))

	reply := Reply{From: a.Author, Name: a.AuthorName, Text: text, Message: a.Timestamp, Files: len(a.Attachments)}
	reply.Reaction = a.Kind == channels.KindReaction
	switch i := slices.IndexFunc(q.Replies, func(r Reply) bool { return r.From == a.Author }); {
	case i < 0:
		q.Replies = append(q.Replies, reply)
	case q.Replies[i].Message < reply.Message:
		q.Replies[i] = reply
	}
	if !q.Poll || !slices.ContainsFunc(q.Audience, func(person channels.UUID) bool { return !q.hasVoted(person) }) {
		q.markAnswered(tx.Now())
	}
	saveQuestion(tx, r)
}
