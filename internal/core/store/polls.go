package store

import "signal-mcpl/channels"

// A PollState is what the log knows of a poll, beyond its message.
type PollState struct {
	// OwnVotes is how often the account has voted.
	OwnVotes int
	Closed   bool
}

// PollState looks at the entries that refer to a poll.
func (l *Log) PollState(chat channels.ID, poll channels.Ref) (PollState, error) {
	return read(l.db, func(t *tx) (state PollState) {
		t.row(`SELECT count(*) FILTER (WHERE kind = 'vote' AND origin != ?), count(*) FILTER (WHERE kind = 'poll-end') > 0
			FROM entries WHERE target_timestamp = ? AND target_timestamp != 0 AND target_author = ? AND channel = ? AND account = ?`,
			channels.FromOthers, poll.Timestamp, poll.Author, chat, l.account).scan(&state.OwnVotes, &state.Closed)
		return state
	})
}
