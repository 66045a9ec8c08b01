package app

import (
	"fmt"
	"io"
	"log/slog"
	"os"
)

// openLog logs to out and, in more detail, to the debug file if there is one.
func openLog(out io.Writer, debugFile string) (logger *slog.Logger, closeLog func() error, err error) {
	text := slog.NewTextHandler(out, nil)
	if debugFile == "" {
		return slog.New(text), func() error { return nil }, nil
	}
	file, err := os.OpenFile(debugFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, nil, fmt.Errorf("SIGNAL_DEBUG_LOG: %w", err)
	}
	// The Node.js bridge made this file readable to all.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // somebody else's file keeps the mode that they chose
	}
	debug := slog.NewJSONHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug})
	return slog.New(slog.NewMultiHandler(text, debug)), file.Close, nil
}
