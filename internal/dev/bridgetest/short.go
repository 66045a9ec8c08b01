package bridgetest

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/store"
)

// Under -short, tests are small, and would spend half their time on fsync and on creating the schema.
// This file spares them both. A full run does neither.

// databaseDir is [testing.T.TempDir], but under -short it is on Linux's file system in memory.
func databaseDir(t *testing.T) string {
	if testing.Short() {
		if dir, err := os.MkdirTemp("/dev/shm", "signal-mcpl-test-"); err == nil {
			t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
			return dir
		}
	}
	return t.TempDir()
}

// copyEmptyLog gives a bridge under -short a database that is migrated already, unless it has a state folder or needs none.
func (w *World) copyEmptyLog(env Settings) {
	w.T.Helper()
	if testing.Short() && env["SIGNAL_PERSIST"] == "" && os.Mkdir(w.StateDir, 0o700) == nil {
		content, err := emptyLog()
		require.NoError(w.T, err)
		require.NoError(w.T, os.WriteFile(w.LogPath(), content, 0o600))
	}
}

var emptyLog = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "signal-mcpl-test-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(store.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	closing := db.Close()
	content, err := os.ReadFile(filepath.Join(dir, store.FileName))
	return content, errors.Join(closing, err)
})
