package store

import (
	"time"

	"signal-mcpl/channels"
)

// The bounds on an account's decisions.
const (
	// MaxDecisions is how many are kept about messages that were heard, and how many about the others.
	MaxDecisions = 200
	decisionTTL  = 7 * 24 * time.Hour
)

// A Decision is what became of a message on its way in. It holds nothing of the
// message's content. Only the latest of equal decisions is kept, so that one who
// writes much pushes out nobody.
type Decision struct {
	Chat        channels.ID
	Author      channels.UUID
	Heard, Woke bool
	// Hearing and Waking name the rules that decided.
	Hearing, Waking string
}

func (l *Log) recordDecisions(t *tx, decisions []Decision) {
	added := false
	for _, d := range decisions {
		// In microseconds, and unique, as a seq is.
		args := []any{l.account, string(d.Chat), string(d.Author), d.Hearing, d.Waking, t.nextSeq(), d.Heard, d.Woke}
		if t.exec(`UPDATE decisions SET at = ?6, heard = ?7, woke = ?8
			WHERE account = ?1 AND channel = ?2 AND author = ?3 AND hearing = ?4 AND waking = ?5`, args...) == 0 {
			t.exec("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", args...)
			added = true
		}
	}
	if !added {
		return
	}
	for _, heard := range []bool{false, true} {
		t.exec(`DELETE FROM decisions WHERE account = ?1 AND heard = ?2 AND at <=
			(SELECT at FROM decisions WHERE account = ?1 AND heard = ?2 ORDER BY at DESC LIMIT 1 OFFSET ?3)`,
			l.account, heard, MaxDecisions)
	}
}

func (t *tx) dropStaleDecisions() {
	t.exec("DELETE FROM decisions WHERE at <= ?", t.now.Add(-decisionTTL).UnixMicro())
}

// A PastDecision is a [Decision] as it was recorded.
type PastDecision struct {
	Decision
	At time.Time
	// Answered is set if an agent has acted in the chat since.
	Answered bool
}

// Decisions returns the latest decisions, newest first: those in a chat or about
// its person or, given "", all.
func (l *Log) Decisions(chat channels.ID, limit int) ([]PastDecision, error) {
	return read(l.db, func(t *tx) []PastDecision {
		return collect(t.rows(`SELECT channel, author, heard, woke, hearing, waking, at, heard AND EXISTS (
				SELECT 1 FROM entries WHERE channel = d.channel AND seq > d.at AND account = ?1 AND origin = ?6 AND NOT deliverable)
			FROM (SELECT * FROM decisions WHERE account = ?1 AND (?2 IN ('', channel) OR author = ?3) AND at > ?4
				ORDER BY at DESC LIMIT ?5) AS d ORDER BY at DESC`,
			l.account, chat, chat.Person(), t.now.Add(-decisionTTL).UnixMicro(), limit, channels.FromAgent),
			func(r row) (d PastDecision) {
				var at int64
				r.scan(&d.Chat, &d.Author, &d.Heard, &d.Woke, &d.Hearing, &d.Waking, &at, &d.Answered)
				d.At = time.UnixMicro(at)
				return d
			})
	})
}
