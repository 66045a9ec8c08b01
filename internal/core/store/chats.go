package store

import (
	"math"
	"strings"

	"signal-mcpl/channels"
)

// Changes are the chats that differ from an earlier revision.
type Changes struct {
	Revision int64
	Self     channels.Person
	// Chats holds only the id of one that was forgotten.
	Chats []channels.Chat
	// Overrides holds only the address of one that was removed.
	Overrides []Override
	// More is set if these are only the first. The rest come after Revision.
	More bool
}

// chatsPage keeps a read short, since a host's handshake may be waiting for the database.
const chatsPage = 200

// ChatsSince returns what any process has learned since a revision; since zero,
// everything. Call it again while [Changes.More] is set.
func (l *Log) ChatsSince(revision int64) (Changes, error) {
	return read(l.db, func(t *tx) Changes {
		changes := Changes{Revision: revision}
		t.row("SELECT revision, coalesce(number, ''), uuid FROM accounts WHERE id = ?", l.account).
			scan(&changes.Revision, &changes.Self.Number, &changes.Self.UUID)
		if changes.Revision == revision {
			return changes
		}
		upTo := int64(math.MaxInt64)
		if last := value[int64](t, "SELECT revision FROM chats WHERE account = ? AND revision > ? ORDER BY revision LIMIT 1 OFFSET ?",
			l.account, revision, chatsPage); last != 0 {
			upTo, changes.Revision, changes.More = last, last, true
		}
		const inPage = "AND revision > ? AND revision <= ? ORDER BY revision"
		changes.Chats = collect(t.rows(selectChat+inPage, l.account, revision, upTo), scanChat)
		changes.Overrides = collect(t.rows(selectOverride+inPage, l.account, revision, upTo), scanOverride)
		return changes
	})
}

const selectChat = "SELECT channel, name, number, timer, speakers FROM chats WHERE account = ? "

func scanChat(r row) channels.Chat {
	var chat channels.Chat
	var speakers string
	r.scan(&chat.ID, &chat.Name, &chat.Number, &chat.Timer, &speakers)
	for speaker := range strings.FieldsSeq(speakers) {
		chat.Speakers = append(chat.Speakers, channels.UUID(speaker))
	}
	return chat
}

func (l *Log) mergeChat(t *tx, update channels.Chat) {
	old := scanChat(t.row(selectChat+"AND channel = ?", l.account, update.ID))
	chat, changed := old.Merge(update)
	if changed {
		l.putChat(t, chat)
	}
	if chat.Number != old.Number {
		l.moveToChat(t, chat.Number, chat.ID)
		l.requeueUnheard(t, chat.ID.Person())
	}
}

func (l *Log) putChat(t *tx, chat channels.Chat) {
	var speakers strings.Builder
	for _, speaker := range chat.Speakers {
		speakers.WriteString(string(speaker) + " ")
	}
	revision := value[int64](t, "UPDATE accounts SET revision = revision + 1 WHERE id = ? RETURNING revision", l.account)
	t.exec("INSERT OR REPLACE INTO chats VALUES (?, ?, ?, ?, ?, ?, ?)",
		l.account, chat.ID, chat.Name, chat.Number, chat.Timer, speakers.String(), revision)
}
