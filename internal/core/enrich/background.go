package enrich

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

const (
	// scanDelay lets a burst of commits share one look, out of delivery's way.
	scanDelay = 300 * time.Millisecond
	// maxBackgroundJobs bounds the memory of work that no host has asked for yet.
	maxBackgroundJobs = 64
)

// Run gets the words out of files as they arrive, so that search finds them before any host
// has asked. It also removes the copies of erased messages' files. It returns when ctx ends.
func (e *Enricher) Run(ctx context.Context, log *store.Log, rules *access.Rules) {
	// No view is taken yet: the first reads every chat, and the host's handshake would wait for that.
	changed := log.Changed()
	seen, err := log.LastSeq()
	if e.logger.LogIfError("looking for new files", err) {
		seen = time.Now().UnixMicro()
	}
	e.folder.removeAbandoned()
	for async.Wait(ctx, changed) && async.Sleep(ctx, scanDelay) {
		view := rules.View(access.Scope{})
		changed = view.Log.Changed()
		seen = e.startNewTexts(view, seen)
		e.removeErasedCopies(view.Log)
	}
}

// startNewTexts starts on the messages after a seq while there is room, and returns how far it
// has got. The end of a job is a commit, which brings [Enricher.Run] back for the rest.
func (e *Enricher) startNewTexts(view access.View, seen int64) int64 {
	last, err := view.Log.LastSeq()
	if e.logger.LogIfError("looking for new files", err) {
		return seen
	}
	for room := e.roomForJobs(); room > 0 && seen < last; room = e.roomForJobs() {
		entries, err := view.Log.WithFiles(seen, last, room)
		if e.logger.LogIfError("looking for new files", err) {
			break
		}
		if len(entries) == 0 {
			return last
		}
		for _, entry := range entries {
			if slices.ContainsFunc(entry.Attachments, e.needsText) && view.MayDeliver(entry.Message) == contacts.Heard {
				e.startText(view, entry.Message)
			}
			seen = entry.Seq
		}
	}
	return seen
}

func (e *Enricher) roomForJobs() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maxBackgroundJobs - len(e.textJobs)
}
