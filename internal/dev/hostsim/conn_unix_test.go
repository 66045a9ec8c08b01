//go:build unix

package hostsim

import (
	"io"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnfinishedLastLineIsNoFrame(t *testing.T) {
	p, err := Start(exec.Command("printf", `whole\ncut sho`))
	require.NoError(t, err)
	defer p.Close()

	frame, err := p.ReadFrame()
	require.NoError(t, err)
	assert.Equal(t, "whole", string(frame))
	_, err = p.ReadFrame()
	assert.ErrorIs(t, err, io.EOF)
}
