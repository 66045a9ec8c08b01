package web

import (
	"fmt"
	"net/http"

	"signal-mcpl/internal/core/store"
)

// metrics writes Prometheus's text format. Consumers are summed, since their names are the operator's words.
func (s *Server) metrics(w http.ResponseWriter, _ *http.Request, t *activeToken) {
	if !t.scope.MaySeeTotals() {
		http.Error(w, "metrics cover all chats, and this token does not", http.StatusForbidden)
		return
	}
	core := s.options.Server.Tools.Core
	report, err := core.Report()
	if err != nil {
		http.Error(w, "the log can't be read", http.StatusServiceUnavailable)
		return
	}
	var waiting, setAside, listeners int
	for _, c := range report.Consumers {
		waiting, setAside, listeners = waiting+c.Waiting, setAside+c.SetAside, listeners+c.Listeners
	}
	unstored := map[store.CountKind]int{}
	for _, c := range report.Counts {
		unstored[c.Kind] += c.Count
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	write := func(name, kind, help string, value int) {
		fmt.Fprintf(w, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n%[1]s %[4]d\n", "signal_mcpl_"+name, help, kind, value)
	}
	write("stream_up", "gauge", "Whether this process has a live stream from the daemon.", oneIf(core.Inbound.Stream().Live))
	write("stream_connects_total", "counter", "Times that the stream came up.", core.Inbound.Stream().Connects)
	write("receivers", "gauge", "Processes with a live stream into the log.", report.Receivers)
	write("disk_fault", "gauge", "Whether memory is standing in for the disk.", oneIf(report.DiskFault != ""))
	write("stored_entries", "gauge", "Entries in the log.", report.Entries)
	write("consumers", "gauge", "Names whose progress is kept.", len(report.Consumers))
	write("listeners", "gauge", "Hosts that are connected.", listeners)
	write("queued_entries", "gauge", "Entries that wait for a consumer.", waiting)
	write("set_aside_entries", "gauge", "Entries that a host would not take.", setAside)
	write("dropped_total", "counter", "Messages from people who are not heard.", unstored[store.Dropped])
	write("daemon_exceptions_total", "counter", "Envelopes that the daemon could not read.", unstored[store.Exception])
	write("skipped_events_total", "counter", "Events that were malformed or too large.", unstored[store.Skipped])
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
