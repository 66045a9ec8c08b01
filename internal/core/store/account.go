package store

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"signal-mcpl/channels"
)

// A Log is one account's part of a [DB]. Nothing of another account can be
// reached through it.
type Log struct {
	db      *DB
	account int64
}

// DaemonName is what the log remembers an account under, until the daemon tells
// who it is. It is a hash, since the URL may hold a password.
func DaemonName(url, number string) string {
	address := strings.Replace(url, "//localhost:", "//127.0.0.1:", 1)
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(address+" "+number)))
}

// Account returns the log of the account that was last found behind a daemon,
// or else of the one with the number, if given. With neither, it is a new log that
// [Log.Identify] will name.
func (db *DB) Account(url, number string) (*Log, error) {
	daemon := DaemonName(url, number)
	return write(db, func(t *tx) *Log {
		account := value[int64](t, "SELECT account FROM daemons WHERE name = ?", daemon)
		if account == 0 {
			// A process that didn't know the number may have begun this account's log.
			t.exec(`UPDATE OR IGNORE accounts SET number = nullif(?, '')
				WHERE number IS NULL AND id = (SELECT account FROM daemons WHERE name = ?)`, number, DaemonName(url, ""))
			account = t.accountOf(number)
		}
		return db.bind(t, daemon, account)
	})
}

func (t *tx) accountOf(number string) int64 {
	if account := value[int64](t, "SELECT id FROM accounts WHERE number = ?", number); account != 0 {
		return account
	}
	return value[int64](t, "INSERT INTO accounts (number) VALUES (nullif(?, '')) RETURNING id", number)
}

func (db *DB) bind(t *tx, daemon string, account int64) *Log {
	t.exec("INSERT OR REPLACE INTO daemons VALUES (?, ?)", daemon, account)
	t.exec(`INSERT INTO processes VALUES (?, ?, ?, 0) ON CONFLICT DO UPDATE SET account = excluded.account`,
		db.process, account, os.Getpid())
	return &Log{db, account}
}

// Identify records who the daemon turned out to be. It returns l, or another
// log if l belongs to another account. An account is its UUID: one that comes
// back under a new number gets its old log.
func (l *Log) Identify(daemon string, self channels.Person) (*Log, error) {
	return write(l.db, func(t *tx) *Log {
		log := l
		if self.Number != "" {
			t.exec("UPDATE OR IGNORE accounts SET number = ? WHERE id = ? AND number IS NULL", self.Number, l.account)
			log = l.switchTo(t, daemon, t.accountOf(self.Number))
		}
		if self.UUID == "" {
			return log
		}
		if former := value[int64](t, "SELECT id FROM accounts WHERE uuid = ? ORDER BY id", self.UUID); former != 0 && former != log.account {
			number := value[*string](t, "SELECT number FROM accounts WHERE id = ?", log.account)
			t.exec("UPDATE accounts SET number = NULL, uuid = '' WHERE id = ?", log.account)
			t.exec("UPDATE accounts SET number = coalesce(?, number) WHERE id = ?", number, former)
			log = log.switchTo(t, daemon, former)
		}
		t.exec("UPDATE accounts SET uuid = ? WHERE id = ?", self.UUID, log.account)
		// The agent may have written before anybody knew its UUID.
		t.exec(`UPDATE OR IGNORE entries SET author = ?1, target_author = iif(kind = 'edit', ?1, target_author)
			WHERE account = ?2 AND author = ''`, self.UUID, log.account)
		if log.account == l.account {
			return l
		}
		return log
	})
}

// switchTo returns the log of an account. If l has no number, it was that account's all along, and is merged into it.
func (l *Log) switchTo(t *tx, daemon string, account int64) *Log {
	if account == l.account {
		return l
	}
	log := l.db.bind(t, daemon, account)
	if value[bool](t, "SELECT number IS NULL FROM accounts WHERE id = ?", l.account) {
		l.mergeInto(t, log)
	}
	return log
}

func (l *Log) mergeInto(t *tx, into *Log) {
	// A consumer that l never had has seen none of its entries.
	t.exec(`INSERT OR IGNORE INTO queue (consumer, seq, channel) SELECT consumers.id, seq, channel FROM consumers CROSS JOIN entries
		WHERE consumers.account = ?1 AND name NOT IN (SELECT name FROM consumers WHERE account = ?2)
		AND entries.account = ?2 AND deliverable AND content IS NOT NULL`, into.account, l.account)
	for _, name := range column[string](t, "SELECT name FROM consumers WHERE account = ? AND process IS NULL", l.account) {
		from, to := consumerID(l.account, name), consumerID(into.account, name)
		t.exec("INSERT OR IGNORE INTO consumers VALUES (?, ?, ?, ?, NULL)", to, into.account, name, t.millis())
		t.exec("UPDATE OR IGNORE queue SET consumer = ? WHERE consumer = ?", to, from)
	}
	t.moveAccount(l.account, into.account)
	for _, chat := range collect(t.rows(selectChat, l.account), scanChat) {
		into.mergeChat(t, chat)
	}
	l.mergeOverridesInto(t, into)
	// What is left, both had.
	t.erase(column[int64](t, "SELECT seq FROM entries WHERE account = ? AND content IS NOT NULL", l.account), markerTTL)
	t.exec("DELETE FROM chats WHERE account = ?", l.account)
	t.exec("UPDATE accounts SET entries = (SELECT count(content) FROM entries WHERE account = accounts.id) WHERE id IN (?, ?)",
		l.account, into.account)
}
