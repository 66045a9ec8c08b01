package bridge_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/bridge"
)

func TestRefusalIsAFailureWithItsReason(t *testing.T) {
	want := bridge.Outcome{Status: bridge.Failed, Reason: "Nothing was sent: the owner said no."}
	assert.Equal(t, want, bridge.Refusal(errors.New("the owner said no")))
}
