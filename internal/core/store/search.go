package store

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/script"
)

// These keep each transaction short, so that intake gets its turn.
const (
	indexChunk = 250
	indexBytes = 256 << 10
)

// Index adds some of the messages that the search index lacks, in every account.
// It reports whether there may be more to do.
func (db *DB) Index() (more bool, err error) {
	behind := func(t *tx) bool {
		return value[bool](t, `SELECT EXISTS (SELECT 1 FROM search_stale)
			OR EXISTS (SELECT 1 FROM entries WHERE seq > (SELECT seq FROM search_progress))`)
	}
	return db.writeIf(behind, func(t *tx) bool {
		db.evictOverLimit(t) // the index is larger than the text
		// FTS5 writes a segment whenever an id falls, so they go in rising order.
		seqs, more := t.chunk(indexChunk, indexBytes, `SELECT seq, octet_length(content) FROM search_stale LEFT JOIN entries USING (seq)
			UNION ALL SELECT seq, octet_length(content) FROM entries WHERE seq > (SELECT seq FROM search_progress) ORDER BY 1`)
		t.exec("DELETE FROM search_stale WHERE seq IN (SELECT value FROM json_each(?))", list(seqs))
		t.exec("UPDATE search_progress SET seq = max(seq, (SELECT coalesce(max(value), 0) FROM json_each(?)))", list(seqs))
		for _, e := range collect(t.rows(`SELECT `+entryColumns+` FROM entries WHERE seq IN (SELECT value FROM json_each(?))
			AND kind = 'message' ORDER BY seq`, list(seqs)), func(r row) Entry { e, _ := t.scanEntry(r); return e }) {
			t.index(e)
		}
		return more
	})
}

func (t *tx) index(e Entry) {
	if !e.Erased {
		words, signs := terms(searchable(e.Content))
		t.exec("INSERT INTO search (rowid, words, place) VALUES (?, ?, ?)",
			e.Seq, hashTerms(append(words, signs...)...), filterTerm(string(e.Channel))+" "+filterTerm(string(e.Author)))
	}
}

// terms splits text for the search index. In scripts without spaces each
// character is a word, so that a phrase finds any run of them. Signs are the
// emoji and punctuation, each once, spelt so that FTS5 takes them for words.
func terms(text string) (words, signs []string) {
	var spaced strings.Builder
	for _, r := range script.Unaccented(text) {
		switch {
		case script.Unspaced(r) || unicode.Is(unicode.Hangul, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.N, unicode.M):
			spaced.WriteRune(r)
		case unicode.In(r, unicode.P, unicode.S):
			if sign := "§" + strconv.FormatInt(int64(r), 36); !slices.Contains(signs, sign) {
				signs = append(signs, sign)
			}
			fallthrough
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String()), signs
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
