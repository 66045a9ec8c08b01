package consent

import (
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

const (
	questionTTL = 24 * time.Hour
	// collectTime is how long a call gets to take an answer before it is a late one.
	collectTime = 2 * time.Second
	// answerTTL is how long the same call still gets a late answer. Longer, and
	// an old yes could pass for the answer to a new question.
	answerTTL    = 2 * time.Minute
	maxReminders = 10
)

const questions store.Records[question] = "question"

type questionRecord = store.Record[question]

// A question is the stored state of one that was asked. It lacks the text, which the history has.
type question struct {
	Digest  string   `json:"digest"`
	Agent   string   `json:"agent"`
	Options []string `json:"options,omitempty"`
	Poll    bool     `json:"poll,omitempty"`
	// Audience is fixed by the settings of the process that asked.
	Audience []channels.UUID `json:"audience"`
	Expires  time.Time       `json:"expires"`

	Sending pendingSend `json:"posting,omitzero"`
	Asked   time.Time   `json:"asked,omitzero"`
	Posted  bool        `json:"posted,omitempty"`
	// Messages are its parts and reminders, any of which an answer may quote.
	Messages []channels.Timestamp `json:"messages,omitempty"`

	RemindEvery  time.Duration `json:"remindEvery,omitempty"`
	NextReminder time.Time     `json:"nextReminder,omitzero"`
	Reminders    int           `json:"reminders,omitempty"`
	// LastAmbiguous is the latest message that could have meant this question or another.
	// A slower process must not take it for an answer once the other is settled.
	LastAmbiguous channels.Timestamp `json:"unclear,omitempty"`

	// Replies holds the answer, or each voter's latest vote.
	Replies []Reply `json:"replies,omitempty"`
	// Uncollected are the held messages that no call has seen. At LateAt they are delivered.
	Uncollected []int64   `json:"unclaimed,omitempty"`
	LateAt      time.Time `json:"lateAt,omitzero"`
	Answered    bool      `json:"answered,omitempty"`
	// Collected is set once a call has returned the answer. The same call then asks anew.
	Collected bool `json:"collected,omitempty"`
	// Closed is set once its poll is closed, or its message deleted.
	Closed bool `json:"closed,omitempty"`
}

// A Reply is one person's answer.
type Reply struct {
	From channels.UUID `json:"from"`
	Name string        `json:"name"`
	// Text is the option that was chosen, or else what they wrote. It is empty for a withdrawn vote.
	Text     string             `json:"text"`
	Message  channels.Timestamp `json:"message"`
	Files    int                `json:"files,omitempty"`
	Reaction bool               `json:"reaction,omitempty"`
	// Revision is the latest edit or reaction that changed Text.
	Revision channels.Timestamp `json:"revision,omitempty"`
}

func (q question) isOpen(tx store.RecordTx) bool {
	return q.Posted && !q.Answered && tx.Now().Before(q.Expires)
}

func (q *question) markAnswered(now time.Time) { q.Answered, q.Expires = true, now.Add(answerTTL) }

func (q question) hasVoted(person channels.UUID) bool {
	return slices.ContainsFunc(q.Replies, func(r Reply) bool { return r.From == person && r.Text != "" })
}

// saveQuestion also works out when the question next needs attention.
func saveQuestion(tx store.RecordTx, r questionRecord) {
	q := r.Value
	r.Due = q.Expires
	if q.isOpen(tx) && !q.NextReminder.IsZero() && q.NextReminder.Before(r.Due) {
		r.Due = q.NextReminder
	}
	if len(q.Uncollected) > 0 && q.LateAt.Before(r.Due) {
		r.Due = q.LateAt
	}
	questions.Put(tx, r)
}

// updateQuestion changes a question, if it is still there.
func (s *Service) updateQuestion(key string, change func(*question, store.RecordTx)) error {
	return store.Update(s.log(), func(tx store.RecordTx) {
		if r, found := questions.Get(tx, key); found {
			change(&r.Value, tx)
			saveQuestion(tx, r)
		}
	})
}
