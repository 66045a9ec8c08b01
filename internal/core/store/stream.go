package store

// A Reader names a daemon and a set of access settings. Each has its own place
// in the daemon's stream, and its own undecided messages.
type Reader struct {
	Name, Daemon string
}

// A Position is the id of the last event that a [Batch] reaches. It is empty if the daemon doesn't number its events.
type Position string

// Resume records that a reader is about to connect. It returns the id of the last
// event that the reader committed, if any, and whether any reader of this
// account has connected to that daemon before.
func (l *Log) Resume(reader Reader) (lastEventID string, connectedBefore bool, err error) {
	err = l.db.update(func(t *tx) {
		connectedBefore = value[bool](t, "SELECT true FROM streams WHERE account = ? AND daemon = ?", l.account, reader.Daemon)
		if !t.row("SELECT last_id FROM streams WHERE account = ? AND reader = ?", l.account, reader.Name).scan(&lastEventID) {
			t.exec("INSERT INTO streams VALUES (?, ?, ?, '', NULL, ?)", l.account, reader.Name, reader.Daemon, t.millis())
		}
	})
	return lastEventID, connectedBefore, err
}

func (l *Log) savePosition(t *tx, reader Reader, to Position) {
	t.exec("INSERT OR REPLACE INTO streams VALUES (?1, ?2, ?3, ?4, ?4 != '', ?5)",
		l.account, reader.Name, reader.Daemon, string(to), t.millis())
}
