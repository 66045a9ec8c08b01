package memnet_test

import (
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/memnet"
)

func TestWhatWasWrittenOutlastsTheWriter(t *testing.T) {
	near, far := memnet.Pipe()
	_, err := io.WriteString(near, "hello")
	require.NoError(t, err)
	require.NoError(t, near.Close())

	got, err := io.ReadAll(far)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(got))
	_, err = far.Write(got)
	assert.ErrorIs(t, err, syscall.EPIPE)
}

func TestReadEndsAtADeadlineSetWhileItWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := memnet.Pipe()
		deadline := time.Now().Add(time.Hour)
		time.AfterFunc(time.Minute, func() { assert.NoError(t, near.SetReadDeadline(deadline)) })

		_, err := near.Read(make([]byte, 1))

		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Zero(t, time.Until(deadline))
	})
}

func TestPortHasOneListenerAtATime(t *testing.T) {
	var network memnet.Network
	listener, err := network.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	_, err = network.Listen("tcp", address)
	require.ErrorIs(t, err, syscall.EADDRINUSE)
	unaccepted, err := network.Dial(t.Context(), "tcp", address)
	require.NoError(t, err)

	require.NoError(t, listener.Close())

	_, err = unaccepted.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
	_, err = listener.Accept()
	assert.ErrorIs(t, err, net.ErrClosed)
	_, err = network.Dial(t.Context(), "tcp", address)
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	_, err = network.Listen("tcp", address)
	assert.NoError(t, err)
}
