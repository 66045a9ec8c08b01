package enrich

import (
	"context"
	"errors"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

const (
	// jobPollInterval is how often a wait looks whether the process at work has died, which commits nothing.
	jobPollInterval = time.Second
	// jobWaitTimeout ends the wait for a process that is suspended.
	jobWaitTimeout = 15 * time.Minute
)

// A temporaryError is no fault of the file and may pass, so its note is shown but not stored.
type temporaryError struct{ error }

// A textJob gets the words out of one message's files.
type textJob struct {
	done chan struct{}
	// files are the message's attachments with their Text, once done is closed.
	files []channels.Attachment
}

// needsText reports whether a file may have words that are still to be made.
func (e *Enricher) needsText(file channels.Attachment) bool {
	return file.Text == nil && file.ID != "" &&
		(isDocument(file.MIME) || isUntyped(file.MIME) || (isRecording(file.MIME) && e.options.Transcriber.IsSet()))
}

// deriveText fills in the words of m's files, or why there are none. They are made
// once for all processes, and committed. If ctx ends first, the work goes on without m.
func (e *Enricher) deriveText(ctx context.Context, view access.View, m *channels.Message) {
	if !slices.ContainsFunc(m.Attachments, e.needsText) {
		return
	}
	if job := e.startText(view, *m); async.Wait(ctx, job.done) && len(job.files) == len(m.Attachments) {
		for i, file := range job.files {
			m.Attachments[i].Text = file.Text
		}
	}
}

// startText returns the job for m, which it starts unless it is under way.
func (e *Enricher) startText(view access.View, m channels.Message) *textJob {
	e.mu.Lock()
	defer e.mu.Unlock()
	if job := e.textJobs[m.Key()]; job != nil {
		return job
	}
	job := &textJob{done: make(chan struct{})}
	if e.lifetime.Err() != nil {
		close(job.done)
		return job
	}
	e.textJobs[m.Key()] = job
	m.Attachments = slices.Clone(m.Attachments)
	e.running.Go(func() {
		job.files = e.deriveOnce(e.lifetime, view, m)
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.textJobs, m.Key())
		close(job.done)
	})
	return job
}

// deriveOnce returns m's attachments with their Text, whichever process makes that.
func (e *Enricher) deriveOnce(ctx context.Context, view access.View, m channels.Message) []channels.Attachment {
	job := store.Job{Channel: m.Channel, Name: "text " + m.Key()}
	state := e.awaitClaim(ctx, view.Log, job)
	defer func() { e.logger.LogIfError("releasing a file", view.Log.ReleaseJob(job)) }()

	if stored, err := view.Log.Stored(m.Channel, m.Subject()); !e.logger.LogIfError("reading a message", err) {
		m.Attachments = stored.Attachments
	}
	texts := map[int]channels.FileText{}
	for i, file := range m.Attachments {
		if !e.needsText(file) {
			continue
		}
		var words []byte
		err := errAbandoned
		if state != store.JobAbandoned {
			words, err = e.words(ctx, view, &file, "", excerptBytes)
		}
		text := shownText(file, words, err)
		m.Attachments[i].Text = &text
		if _, temporary := errors.AsType[temporaryError](err); !temporary {
			texts[i] = text
		}
	}
	if ctx.Err() != nil {
		return nil // the next process starts afresh
	}
	if len(texts) > 0 {
		e.logger.LogIfError("storing a file's text", view.Log.SetFileTexts(m.Channel, m.Subject(), texts))
	}
	return m.Attachments
}

// awaitClaim claims a job, once no other running process has it. If the log fails, the work is done unclaimed.
func (e *Enricher) awaitClaim(ctx context.Context, log *store.Log, job store.Job) store.JobState {
	ctx, cancel := context.WithTimeout(ctx, jobWaitTimeout)
	defer cancel()
	for {
		state, err := log.ClaimJob(job)
		if e.logger.LogIfError("claiming a file", err) {
			return store.JobBusy
		}
		if state != store.JobBusy || !async.SleepUnless(ctx, log.Changed(), jobPollInterval) {
			return state
		}
	}
}
