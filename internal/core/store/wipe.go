package store

import (
	"encoding/binary"
	"slices"
)

const (
	// wipeChunk is 4 MiB of pages, and keeps each transaction short.
	wipeChunk = 1024
	// maxPages is 124 GiB. From 128 on, the page number that starts an overflow page can look like a page type.
	maxPages = 1<<25 - 1<<20
)

// Wipe clears the unused space of some pages that schema 1 left, which had no
// [wipingVFS]. Any process may continue that one pass. It reports whether there is
// more to do. Call [DB.TruncateWAL] after it.
func (db *DB) Wipe() (more bool, err error) {
	pending := func(t *tx) bool { return db.onDisk() && value[bool](t, "SELECT passes > 0 FROM wiping") }
	return db.writeIf(pending, func(t *tx) bool {
		first, pages := value[int](t, "SELECT page FROM wiping"), value[int](t, "PRAGMA page_count")
		last := min(first+wipeChunk, pages)
		// The first page holds only the schema.
		for number := first + 1; number <= last && pages <= maxPages; number++ {
			page := value[[]byte](t, "SELECT data FROM sqlite_dbpage WHERE pgno = ?", number)
			if unused := unusedSpace(page); slices.ContainsFunc(unused, func(b byte) bool { return b != 0 }) {
				clear(unused)
				t.exec("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, number)
			}
		}
		t.exec("UPDATE wiping SET page = iif(?1, 1, ?2), passes = passes - ?1", last == pages, last)
		t.conn.walHasErased = true
		return pending(t)
	})
}

// unusedSpace returns what lies between a b-tree page's cell pointers and its
// cells, and nil for any other page. See https://sqlite.org/fileformat.html#b_tree_pages.
func unusedSpace(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var header int
	switch {
	case len(page) == 0:
		return nil
	case page[0] == leafIndex, page[0] == leafTable:
		header = 8
	case page[0] == interiorIndex, page[0] == interiorTable:
		header = 12
	default:
		return nil
	}
	start, end := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
