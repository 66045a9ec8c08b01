package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

const (
	maxQueryBytes     = 1000
	maxShownReactions = 20
)

// A Query selects messages from the history. Zero fields select everything.
type Query struct {
	Chat channels.ID
	// Sender is a UUID, a number, a name, or "me" for the account.
	Sender string
	// Words must all be in a message. Letter case and accents don't count, and
	// nothing in them is an operator.
	Words string
	// Before and After are exclusive. With After alone, the page starts there;
	// otherwise it ends at Before.
	Before, After channels.Timestamp
	// ID, in their place, selects the messages with that id.
	ID    channels.Timestamp
	Limit int
	// Budget, unless zero, may end the page before the limit.
	Budget Budget
}

// A Page is a stretch of history, oldest first.
type Page struct {
	Messages []Message
	// More is set if the history goes on past the page.
	More bool
}

// History returns messages of both directions as they now read, with their
// reactions and without images. Reading starts the timers of disappearing
// messages, and sends no receipts. A chat that the agent may not see gives
// [access.ErrUnknownChat].
func (s *Session) History(ctx context.Context, q Query) (Page, error) {
	view := s.View()
	if len(q.Words) > maxQueryBytes {
		return Page{}, fmt.Errorf("the query is over %d bytes; search for a few words", maxQueryBytes)
	}
	if q.Chat != "" && !view.MayOpen(q.Chat) {
		return Page{}, access.ErrUnknownChat
	}
	query := store.Query{
		Chat: q.Chat, Authors: view.PeopleNamed(q.Sender), Words: strings.TrimSpace(q.Words),
		Before: q.Before, After: q.After, ID: q.ID, Limit: q.Limit,
		Visible: view.MayRead,
	}
	stored, err := view.Log.History(query)
	if err != nil {
		return Page{}, err
	}
	// The budget goes to the messages next to where the page is anchored.
	if !query.Forward() {
		slices.Reverse(stored.Messages)
	}
	page, budget := Page{More: stored.More}, q.Budget
	for _, entry := range stored.Messages {
		m := s.renderWithReactions(ctx, view, entry)
		if q.Budget.Total > 0 && !budget.spend(m, len(page.Messages)) {
			page = Page{Messages: withoutSameID(page.Messages, m), More: true}
			break
		}
		page.Messages = append(page.Messages, m)
	}
	if !query.Forward() {
		slices.Reverse(page.Messages)
	}
	s.noteWithheld(view, q, page)
	return page, view.Log.MarkSeen(seqsOf(page.Messages))
}

// withoutSameID leaves to the next page the messages that share an id with its
// first, which paging by id would otherwise skip.
func withoutSameID(page []Message, next Message) []Message {
	if i := slices.IndexFunc(page, func(m Message) bool { return m.Timestamp == next.Timestamp }); i > 0 {
		return page[:i]
	}
	return page
}

// renderWithReactions writes a message's reactions as a note above its id.
func (s *Session) renderWithReactions(ctx context.Context, view access.View, entry store.HistoryEntry) Message {
	s.service.enricher.EnrichForHistory(ctx, view, &entry.Message)
	m := s.service.renderEnriched(ctx, view, entry.Entry, renderOptions{history: true})
	if len(entry.Reactions) > 0 {
		reader := view.Reader()
		var reactions []string
		for _, r := range entry.Reactions[:min(len(entry.Reactions), maxShownReactions)] {
			reactions = append(reactions, channels.OneLine(r.Emoji, 16)+" "+reader.Author(r))
		}
		if others := len(entry.Reactions) - len(reactions); others > 0 {
			reactions = append(reactions, fmt.Sprintf("and %d more", others))
		}
		m.addNote("reactions: " + strings.Join(reactions, ", "))
	}
	return m
}
