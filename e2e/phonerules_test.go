package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestDeletedAccountDoesNotMakeAGroupsSendPartial(t *testing.T) {
	w := NewWorld(t)
	deleted := SenderB
	deleted.Unregistered = true
	w.Signal.SetPerson(deleted)

	assert.Zero(t, w.Run(nil, "send", Group(GroupOne), "hello").ExitCode)
}
