package store

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"signal-mcpl/channels"
)

const (
	// indexChunk keeps each transaction short, so that intake gets its turn.
	indexChunk = 250
	// The low bits of a search row's id tell apart messages of one millisecond.
	searchRowBits    = 14
	latestSearchable = 1<<(63-searchRowBits) - 2
)

func searchRow(t channels.Timestamp) int64 { return int64(min(t, latestSearchable)) << searchRowBits }

// Index adds some of the messages that the search index lacks, in every account.
// It reports whether there may be more to do.
func (db *DB) Index() (more bool, err error) {
	behind, err := read(db, func(t *tx) bool {
		return value[bool](t, `SELECT EXISTS (SELECT 1 FROM search_stale)
			OR EXISTS (SELECT 1 FROM entries WHERE seq > (SELECT seq FROM search_progress))`)
	})
	if !behind {
		return false, err
	}
	return write(db, func(t *tx) bool {
		stale := column[int64](t, "DELETE FROM search_stale WHERE seq IN (SELECT seq FROM search_stale LIMIT ?) RETURNING seq", indexChunk)
		fresh := column[int64](t, "SELECT seq FROM entries WHERE seq > (SELECT seq FROM search_progress) ORDER BY seq LIMIT ?", indexChunk)
		if len(fresh) > 0 {
			t.exec("UPDATE search_progress SET seq = ?", fresh[len(fresh)-1])
		}
		// FTS5 writes a segment whenever an id falls, so they go in rising order.
		for _, e := range collect(t.rows(`SELECT `+entryColumns+` FROM entries WHERE seq IN (SELECT value FROM json_each(?))
			AND kind = 'message' AND timestamp < ? ORDER BY +timestamp`, list(append(stale, fresh...)), latestSearchable),
			func(r row) Entry { e, _ := t.scanEntry(r); return e }) {
			t.index(e)
		}
		return len(stale) == indexChunk || len(fresh) == indexChunk
	})
}

func (t *tx) index(e Entry) {
	if e.Erased {
		return
	}
	first, end := searchRow(e.Timestamp), searchRow(e.Timestamp+1)
	id := max(first, value[int64](t, "SELECT id + 1 FROM search_content WHERE id >= ? AND id < ? ORDER BY id DESC", first, end))
	if id < end {
		words, signs := terms(searchable(e.Content))
		t.exec("INSERT INTO search (rowid, words, place, entry) VALUES (?, ?, ?, ?)",
			id, hashTerms(append(words, signs...)...), filterTerm(string(e.Channel))+" "+filterTerm(string(e.Author)), e.Seq)
	}
}

// hashTerms replaces terms by their hashes. FTS5 keeps the beginning of each page's first
// term even after it is deleted, and the beginning of a word may be all of it.
func hashTerms(terms ...string) string {
	var text []byte
	for _, term := range terms {
		sum := sha256.Sum256([]byte(term))
		text = append(hex.AppendEncode(text, sum[:6]), ' ')
	}
	return string(text)
}

// searchable leaves out a quote, which is another message's text.
func searchable(c channels.Content) string {
	texts := []string{c.Body.Plain, c.DerivedText()}
	for _, file := range c.Attachments {
		texts = append(texts, file.Name, file.Caption)
	}
	for _, link := range c.Links {
		texts = append(texts, link.Title)
	}
	for _, card := range c.Contacts {
		texts = append(texts, card.Name)
	}
	if c.Poll != nil {
		texts = append(append(texts, c.Poll.Question), c.Poll.Options...)
	}
	return strings.Join(texts, "\n")
}

// filterTerm is the term for a chat or an author. With it in the index, a common word
// in a small chat is found without a look at every other chat's matches.
func filterTerm(name string) string {
	sum := sha256.Sum256([]byte(name))
	return "p" + hex.EncodeToString(sum[:4])
}

// match writes a query for FTS5. Terms hold no quotes, so nothing that was typed is syntax.
func match(q Query) string {
	var phrases []string
	for typed := range strings.FieldsSeq(q.Words) {
		words, signs := terms(typed)
		if len(words) > 0 {
			phrases, signs = append(phrases, hashTerms(words...)), nil // punctuation counts only where it stands alone
		}
		for _, sign := range signs {
			phrases = append(phrases, hashTerms(sign))
		}
	}
	expression := `words : ("` + strings.Join(phrases, `" "`) + `")`
	if q.Chat != "" {
		expression += " AND place : " + filterTerm(string(q.Chat))
	}
	if len(q.Authors) == 1 {
		expression += " AND place : " + filterTerm(string(q.Authors[0]))
	}
	return expression
}
