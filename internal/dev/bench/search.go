package bench

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"signal-mcpl/internal/dev/signalsim"
)

const (
	searchTool = "signal_read_messages"
	// searchTarget is in milliseconds.
	searchTarget = 50
	indexPoll    = 100 * time.Millisecond
)

// find reports whether a search showed any message.
func (p *process) find(ctx context.Context, query string) (bool, error) {
	type result struct {
		Content []struct{ Text string }
		IsError bool
	}
	answer, _, err := call[result](ctx, p.host, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":{"query":%q}}`, searchTool, query))
	if err != nil {
		return false, err
	}
	text := fmt.Sprint(answer.Content)
	if answer.IsError {
		return false, fmt.Errorf("searching for %s: %s", query, text)
	}
	return strings.Contains(text, senderName), nil
}

// awaitIndex adds a message, and waits until a search finds it.
func (s *benchEnv) awaitIndex(ctx context.Context, p *process) error {
	if !p.searches {
		return nil
	}
	marker := "marker" + strconv.Itoa(s.emitted)
	s.emit(signalsim.Text(sender(0), marker))
	for ; ; time.Sleep(indexPoll) {
		if found, err := p.find(ctx, marker); err != nil {
			return err
		} else if found {
			return s.awaitDelivered(ctx)
		}
	}
}

// search times queries on what is stored, if the bridge has the tool.
func (s *benchEnv) search(ctx context.Context, p *process, load Load, out io.Writer) error {
	if !p.searches {
		fmt.Fprintf(out, "\nSearch was not measured: the bridge has no `%s`.\n", searchTool)
		return nil
	}
	const rare = "marzipan"
	s.emit(signalsim.Text(sender(0), rare))
	if err := s.awaitIndex(ctx, p); err != nil {
		return err
	}
	writeHeader(out, "Search in "+count(load.Stalled)+" messages", "Time", "Target", "Result")
	for _, q := range []struct{ kind, query string }{
		{"A word in one message", rare},
		{"A word in most messages", frequentWords[0]},
		{"Two common words", "dinner tomorrow"},
		{"Chinese", "图书馆"},
		{"Japanese", "会議"},
	} {
		took, err := medianTime(load.Searches, func() (time.Duration, error) {
			began := time.Now()
			found, err := p.find(ctx, q.query)
			if err == nil && !found {
				err = fmt.Errorf("searching for %s found nothing", q.query)
			}
			return time.Since(began), err
		})
		if err != nil {
			return err
		}
		writeRow(out, fmt.Sprintf("%s: `%s`", q.kind, q.query), formatNumber(took)+" ms",
			fmt.Sprintf("under %d ms", searchTarget), verdict(took < searchTarget))
	}
	return nil
}
