package enrich

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
)

// settleTime lets a burst of commits share one look, out of delivery's way.
const settleTime = 300 * time.Millisecond

// Run gets the words out of files as they arrive, so that search finds them before any host
// has asked. It also removes the copies of erased messages' files. It returns when ctx ends.
func (e *Enricher) Run(ctx context.Context, rules *access.Rules) {
	seen, err := rules.View(access.Scope{}).Log.LastSeq()
	if e.logger.LogIfError("looking for new files", err) {
		seen = time.Now().UnixMicro()
	}
	e.folder.removeAbandoned()
	for {
		view := rules.View(access.Scope{})
		changed := view.Log.Changed()
		seen = e.startNewTexts(view, seen)
		e.removeErasedCopies(view.Log)
		if !async.Wait(ctx, changed) || !async.Sleep(ctx, settleTime) {
			return
		}
	}
}

// startNewTexts starts on the messages after a seq, and returns how far it has looked.
func (e *Enricher) startNewTexts(view access.View, seen int64) int64 {
	last, err := view.Log.LastSeq()
	if e.logger.LogIfError("looking for new files", err) || last <= seen {
		return seen
	}
	entries, err := view.Log.WithFiles(seen, last)
	if e.logger.LogIfError("looking for new files", err) {
		return seen
	}
	for _, entry := range entries {
		if slices.ContainsFunc(entry.Attachments, e.needsText) && view.MayDeliver(entry.Message) == contacts.Heard {
			e.startText(view, entry.Message)
		}
	}
	return last
}
