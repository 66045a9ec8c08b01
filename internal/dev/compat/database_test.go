package compat

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The upgrade tests prove something only while they start from what the release wrote.
func TestTheReleasedDatabaseAndSchemaAreUnchanged(t *testing.T) {
	for path, hash := range map[string]string{
		"e2e/testdata/log-v1.db.gz":        "20d4aa3676fc701bfabfc30293154db149bf757442ec6c2145f3b103c8a01a32",
		"internal/core/store/schema/1.sql": "bd05e92ba95781f62c09a4cdc6ebf5fa1b2766ba5d993c391ef42097da4ad141",
	} {
		content, err := os.ReadFile(filepath.Join(root, path))
		require.NoError(t, err)
		assert.Equal(t, hash, fmt.Sprintf("%x", sha256.Sum256(content)), "%s is released, and may not change", path)
	}
}
