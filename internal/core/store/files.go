package store

import (
	"crypto/sha256"
	"fmt"

	"signal-mcpl/channels"
)

// Stored returns a message as the log now has it. One that it lacks reads as erased.
func (l *Log) Stored(chat channels.ID, message channels.Ref) (Entry, error) {
	return read(l.db, func(t *tx) Entry {
		e, found := l.original(t, chat, message)
		e.Erased = e.Erased || !found
		return e
	})
}

// SetFileTexts stores the words of a message's attachments, by their index, unless it has been erased.
func (l *Log) SetFileTexts(chat channels.ID, message channels.Ref, texts map[int]channels.FileText) error {
	return l.db.update(func(t *tx) {
		e, found := l.original(t, chat, message)
		if !found || e.Erased {
			return
		}
		for i := range e.Attachments {
			if text, ok := texts[i]; ok {
				e.Attachments[i].Text = &text
			}
		}
		t.exec("UPDATE entries SET content = ? WHERE seq = ?", encode(t, e.Content), e.Seq)
	})
}

// LastSeq returns the Seq of the newest entry of any account, or zero.
func (l *Log) LastSeq() (int64, error) {
	return readValue[int64](l.db, "SELECT coalesce(max(seq), 0) FROM entries")
}

// WithFiles returns the first messages with attachments whose Seq is above from and at most to.
func (l *Log) WithFiles(from, to int64, limit int) ([]Entry, error) {
	return read(l.db, func(t *tx) []Entry {
		return collect(t.rows(`SELECT `+entryColumns+` FROM entries WHERE seq > ? AND seq <= ? AND +account = ?
			AND kind = 'message' AND instr(content, '"attachments":') ORDER BY seq LIMIT ?`, from, to, l.account, limit),
			func(r row) Entry { e, _ := t.scanEntry(r); return e })
	})
}

// A Job is some work on a message or a file, which one process does at a time.
type Job struct {
	// Channel is the chat with which a claim is forgotten.
	Channel channels.ID
	// Name is stored only as a hash.
	Name string
}

// jobs has a record for each claim, whose value is the process that holds it.
const jobs Records[string] = "jobs"

func (j Job) key() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(j.Name))) }

// A JobState is what [Log.ClaimJob] found.
type JobState int

// The states of a job.
const (
	// JobClaimed is now the caller's, until [Log.ReleaseJob].
	JobClaimed JobState = iota
	// JobBusy is being done by a running process, which may be this one.
	JobBusy
	// JobAbandoned was claimed by a process that died. It stays so until [Log.ReleaseJob].
	JobAbandoned
)

// ClaimJob claims a job that nobody has claimed.
func (l *Log) ClaimJob(job Job) (JobState, error) {
	return write(l.db, func(t *tx) JobState {
		claim, found := jobs.Get(RecordTx{l, t}, job.key())
		switch {
		case !found:
			jobs.Put(RecordTx{l, t}, Record[string]{Key: job.key(), Channel: job.Channel, Value: l.db.process})
			return JobClaimed
		case l.db.alive(claim.Value):
			return JobBusy
		}
		return JobAbandoned
	})
}

// ReleaseJob removes the claim on a job, unless another running process holds it.
func (l *Log) ReleaseJob(job Job) error {
	return l.db.update(func(t *tx) {
		if claim, found := jobs.Get(RecordTx{l, t}, job.key()); found && (claim.Value == l.db.process || !l.db.alive(claim.Value)) {
			t.exec("DELETE FROM records WHERE account = ? AND book = ? AND key = ?", l.account, jobs, job.key()) // it holds no text
		}
	})
}
