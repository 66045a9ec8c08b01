// Package enrich does the slow work on a stored message: fetching its files, its
// long text and its people's names, scaling its pictures, and getting the words
// out of its recordings and documents. Each step is bounded in time and memory,
// and a failure becomes a note in the message, never an error.
package enrich

import (
	"context"
	"strings"
	"sync"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/signalcli"
)

const (
	// fileBudget is for the files and pictures that this process holds, across all chats.
	fileBudget = 48 << 20
	// programsAtOnce is for transcripts, and again for documents.
	programsAtOnce = 4
)

// Options configure an [Enricher].
type Options struct {
	// AttachDir is where the daemon keeps files. Any that aren't there are fetched.
	AttachDir string
	// ImageBytes is the size of the largest image shown. Zero shows none.
	ImageBytes int
	// WorkDir gets a folder for copies of files. Empty means the system's temporary folder.
	WorkDir string
	// Scaler is a program that calls [RunScaler] when its argument is [ScalerArgument].
	// Without one, pictures are decoded in this process, where that can't be interrupted.
	Scaler      string
	Transcriber Transcriber
}

// An Enricher completes messages. It is safe for concurrent use.
type Enricher struct {
	options Options
	logger  *logging.Logger

	// fileBytes and decodedBytes count memory; the other two count programs.
	fileBytes, decodedBytes async.Budget
	transcripts, documents  async.Budget
	folder                  workFolder

	// lifetime is the context of work that outlives the call that started it.
	lifetime context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu       sync.Mutex
	textJobs map[string]*textJob // by message key
	copies   map[string]fileCopy // by path
}

// New returns an enricher. End it with [Enricher.Close].
func New(options Options, logger *logging.Logger) *Enricher {
	lifetime, stop := context.WithCancel(context.Background())
	return &Enricher{
		options: options, logger: logger, lifetime: lifetime, stop: stop,
		fileBytes: async.Budget{Total: fileBudget}, decodedBytes: async.Budget{Total: attachments.MaxDecodedBytes + 2*scalingBytes},
		transcripts: async.Budget{Total: programsAtOnce}, documents: async.Budget{Total: programsAtOnce},
		folder:   workFolder{parent: options.WorkDir},
		textJobs: map[string]*textJob{}, copies: map[string]fileCopy{},
	}
}

// Close stops the work under way, and removes the copies of files. Call it before the log is closed.
func (e *Enricher) Close() {
	e.mu.Lock()
	e.stop()
	e.mu.Unlock()
	e.running.Wait()
	e.logger.LogIfError("removing copies of files", e.folder.remove())
}

// MayBeSlow reports whether completing m may have to wait for a file or a name.
func (e *Enricher) MayBeSlow(view access.View, m channels.Message) bool {
	return len(m.Files()) > 0 || m.LongText != nil || len(view.Unnamed(m)) > 0
}

// Enrich gets what the text of m needs: the words of its files, the rest of a long
// body, and names. Before that, it is too early to say whether m wakes an agent.
func (e *Enricher) Enrich(ctx context.Context, view access.View, m *channels.Message) {
	e.deriveText(ctx, view, m)
	e.EnrichForHistory(ctx, view, m)
}

// EnrichForHistory is [Enricher.Enrich] with only those words of files that are
// stored already, since a page may have hundreds of files.
func (e *Enricher) EnrichForHistory(ctx context.Context, view access.View, m *channels.Message) {
	if m.LongText != nil {
		e.completeText(ctx, view, m)
	}
	for i, file := range m.Attachments {
		// This isn't stored, since another process may have a transcriber.
		if file.Text == nil && file.ID != "" && isRecording(file.MIME) && !e.options.Transcriber.IsSet() {
			m.Attachments[i].Text = &channels.FileText{Spoken: true, Problem: errNoTranscriber.Error()}
		}
	}
	view.FetchNames(ctx, *m, func(person channels.Person) bool { return view.HearsIn(m.Channel, person) })
}

// completeText fetches the whole of a long text that the daemon didn't inline.
func (e *Enricher) completeText(ctx context.Context, view access.View, m *channels.Message) {
	file := *m.LongText
	whole, memory, err := e.fetch(ctx, view, file, signalcli.MaxBodyBytes)
	defer memory.Release()
	if err != nil || int64(len(whole)) < max(file.Size, int64(len(m.Body.Plain))) {
		m.Body = m.Body.Clamp()
		return
	}
	m.Body.Plain = strings.ToValidUTF8(string(whole), "\uFFFD")
	m.Body, m.LongText = m.Body.Clamp(), nil
	e.logger.LogIfError("storing a long text", view.Log.ReplaceLongText(m.Channel, m.Subject(), file.ID, m.Body))
}
