package runner

import (
	"context"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

// states has a record for each consumer and chat.
const states store.Records[state] = "conversation"

// A state is what outlasts the process, of one chat.
type state struct {
	// Conversation is the agent's name for it.
	Conversation string `json:"conversation,omitempty"`
	// Turn is set from before the agent is prompted until the chat knows the outcome.
	Turn *turnRecord `json:"turn,omitempty"`
}

type turnRecord struct {
	ID      string  `json:"id"`
	Entries []int64 `json:"entries"`
	// Reply is set once the agent has answered.
	Reply string `json:"reply,omitempty"`
}

func (r *Runner) key(chat channels.ID) string { return r.Consumer + " " + string(chat) }

func (c *chat) load() (state, error) {
	record, err := states.Read(c.view.Log, c.key(c.id))
	return record.Value, err
}

// put replaces the state. It deletes the old one first, which erases a reply from the file.
func (c *chat) put(tx store.RecordTx, s state) {
	states.Delete(tx, c.key(c.id))
	if s != (state{}) {
		states.Put(tx, store.Record[state]{Key: c.key(c.id), Channel: c.id, Value: s})
	}
}

// updateState changes the state, unless the chat has been forgotten. It tries until that works or ctx ends.
func (c *chat) updateState(ctx context.Context, change func(*state)) {
	c.logger.RetryWrite(ctx, "recording a turn", func() error {
		return store.Update(c.view.Log, func(tx store.RecordTx) {
			if record, found := states.Get(tx, c.key(c.id)); found {
				change(&record.Value)
				c.put(tx, record.Value)
			}
		})
	})
}
