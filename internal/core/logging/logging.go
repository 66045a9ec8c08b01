// Package logging reports failures that the bridge goes on after, without
// repeating itself. No message text or token may be passed to it.
package logging

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"signal-mcpl/internal/core/async"
)

// RetryDelay is the pause before the log is tried again.
const RetryDelay = 250 * time.Millisecond

// A Logger is a [slog.Logger] that can hold back repeats.
type Logger struct {
	*slog.Logger
	repeats async.Throttle
}

// New wraps a logger. Nil discards.
func New(logger *slog.Logger) *Logger {
	return &Logger{Logger: cmp.Or(logger, slog.New(slog.DiscardHandler))}
}

// LogIfError logs the failure of something that will be tried again, or can be
// done without, and reports whether there was one.
func (l *Logger) LogIfError(doing string, err error) (failed bool) {
	if err != nil {
		l.WarnRarely(doing+" failed", "error", err.Error())
	}
	return err != nil
}

// WarnRarely logs a warning, unless the same one was logged within a minute.
func (l *Logger) WarnRarely(message, key, value string) {
	if repeats, ok := l.repeats.Allow(message + value); ok {
		l.Warn(message, key, value, "repeats", repeats)
	}
}

// RetryWrite repeats a write to the log until it works or ctx ends.
func (l *Logger) RetryWrite(ctx context.Context, doing string, write func() error) {
	for l.LogIfError(doing, write()) && async.Sleep(ctx, RetryDelay) {
		continue
	}
}
