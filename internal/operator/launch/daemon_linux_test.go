package launch

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/operator/config"
)

// install makes a script the only signal-cli on PATH. It returns a function that lists the lines in $NOTES.
func install(t *testing.T, script string) func() []string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("NOTES", filepath.Join(dir, "notes"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, Program), []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+script), 0o700))
	return func() []string {
		notes, _ := os.ReadFile(filepath.Join(dir, "notes"))
		return strings.Fields(string(notes))
	}
}

// server returns one that listens until it is closed.
func server(t *testing.T) *httptest.Server {
	s := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(s.Close)
	return s
}

func unanswered(t *testing.T) string {
	s := server(t)
	s.Close()
	return s.URL
}

func ensure(t *testing.T, url string) (*Daemon, error) {
	d, err := Ensure(t.Context(), config.Config{DaemonURL: url}, slog.New(slog.DiscardHandler), io.Discard)
	if err == nil {
		t.Cleanup(d.Stop)
	}
	return d, err
}

func awaitNotes(t *testing.T, notes func() []string, n int) {
	t.Helper()
	require.Eventually(t, func() bool { return len(notes()) >= n }, 30*time.Second, 5*time.Millisecond)
}

func TestWhateverHoldsThePortIsLeftAlone(t *testing.T) {
	notes := install(t, `echo started >> "$NOTES"`)

	d, err := ensure(t, server(t).URL)

	require.NoError(t, err)
	d.Stop()
	assert.Nil(t, d.Command)
	assert.Empty(t, notes())
}

func TestAMissingProgramComesWithHowToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())

	_, err := ensure(t, unanswered(t))

	assert.ErrorContains(t, err, "github.com/AsamK/signal-cli#installation")
}

func TestOnlyAPlainAddressOnLoopbackIsServed(t *testing.T) {
	for url, allowed := range map[string]bool{
		"http://127.0.0.1:8090": true, "http://localhost:1": true, "http://[::1]:8090": true,
		"http://0.0.0.0:8090": false, "http://daemon.invalid:8090": false, "https://127.0.0.1:8090": false,
		"http://127.0.0.1": false, "http://127.0.0.1:8090/signal": false, "http://a:b@127.0.0.1:8090": false,
	} {
		_, err := Arguments(url, "dir")
		assert.Equal(t, allowed, err == nil, url)
	}
}

func TestADaemonThatEndsIsReportedAndStartedAgain(t *testing.T) {
	short.Skip(t)
	notes := install(t, `echo started >> "$NOTES"; exit 3`)

	d, err := ensure(t, unanswered(t))

	require.NoError(t, err)
	require.ErrorContains(t, d.AwaitReady(t.Context()), "exit status 3")
	awaitNotes(t, notes, 2)
}

func TestTheDaemonGetsNoneOfTheBridgesSecrets(t *testing.T) {
	notes := install(t, `echo "token=$SIGNAL_HTTP_TOKEN,options=$SIGNAL_CLI_OPTS" >> "$NOTES"`)
	t.Setenv("SIGNAL_HTTP_TOKEN", "secret")
	t.Setenv("SIGNAL_CLI_OPTS", "-Xmx1g")

	_, err := ensure(t, unanswered(t))

	require.NoError(t, err)
	awaitNotes(t, notes, 1)
	assert.Equal(t, "token=,options=-Xmx1g", notes()[0])
}

const endsSlowly = `trap 'sleep 0.1; echo ended >> "$NOTES"; exit 143' TERM
echo started >> "$NOTES"
while kill -0 $PPID; do sleep 0.02; done`

func TestTheDaemonEndsBeforeItsReader(t *testing.T) {
	notes := install(t, endsSlowly)
	d, err := ensure(t, unanswered(t))
	require.NoError(t, err)
	awaitNotes(t, notes, 1)
	ctx, interrupt := context.WithCancel(t.Context())

	require.NoError(t, d.RunWhile(ctx, func(ctx context.Context) error {
		interrupt()
		<-ctx.Done()
		assert.Equal(t, []string{"started", "ended"}, notes())
		return nil
	}))
}

func TestTheDaemonEndsWithAReaderThatFails(t *testing.T) {
	notes := install(t, endsSlowly)
	d, err := ensure(t, unanswered(t))
	require.NoError(t, err)
	awaitNotes(t, notes, 1)

	err = d.RunWhile(t.Context(), func(context.Context) error { return assert.AnError })

	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, []string{"started", "ended"}, notes())
}
