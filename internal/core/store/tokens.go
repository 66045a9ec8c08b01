package store

import (
	"bytes"
	"slices"
	"time"

	"signal-mcpl/channels"
)

// A Token is the record of a bearer token, which is not itself stored.
type Token struct {
	Name     string            `json:"name"`
	Hash     []byte            `json:"-"`
	Channels channels.Patterns `json:"channels,omitempty"`
	ReadOnly bool              `json:"readOnly"`
	Created  time.Time         `json:"created"`
}

// DB returns the state folder that the log is part of.
func (l *Log) DB() *DB { return l.db }

// AddToken reports false if the name is taken.
func (db *DB) AddToken(token Token) (bool, error) {
	return write(db, func(t *tx) bool {
		db.requireDisk(t, errNoDisk)
		return t.exec("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?, ?)",
			token.Name, token.Hash, list(token.Channels), token.ReadOnly, t.millis()) > 0
	})
}

// Tokens lists the tokens by name. During a disk fault, it leaves
// out those that are gone from there, since another process may have revoked one.
func (db *DB) Tokens() ([]Token, error) {
	tokens, err := read(db, (*tx).tokens)
	if db.Fault() == nil {
		return tokens, err
	}
	var current []Token
	if db.queryDisk(func(t *tx) { current = t.tokens() }) != nil {
		return tokens, err
	}
	return slices.DeleteFunc(tokens, func(copied Token) bool {
		return !slices.ContainsFunc(current, func(t Token) bool { return bytes.Equal(t.Hash, copied.Hash) })
	}), err
}

func (t *tx) tokens() []Token {
	return collect(t.rows("SELECT name, hash, channels, read_only, created FROM tokens ORDER BY name"), func(r row) (token Token) {
		var patterns []byte
		r.scan(&token.Name, &token.Hash, &patterns, &token.ReadOnly, (*millis)(&token.Created))
		token.Channels = decode[channels.Patterns](t, patterns)
		return token
	})
}

// RemoveToken reports false if there is none of that name.
func (db *DB) RemoveToken(name string) (bool, error) {
	return write(db, func(t *tx) bool {
		db.requireDisk(t, errNoDisk)
		return t.exec("DELETE FROM tokens WHERE name = ?", name) > 0
	})
}
