package signalcli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUploadFailureIsToldFromAGroupsFailedSend(t *testing.T) {
	for message, want := range map[string]struct{ person, group bool }{
		"Failed to send message: data:a/b;base64,aGk=: too large (AttachmentInvalidException)":            {true, true},
		"Failed to send message: url=https://cdn3.signal.org/attachments/x (NonSuccessfulResponseCodeEx)": {true, true},
		"Failed to send message: timeout (PushNetworkException)":                                          {true, false},
		"null (NullPointerException)": {false, false},
	} {
		err := &RPCError{Code: codeInternal, Message: message}

		assert.Equal(t, want.person, isUploadFailure(err, false), message)
		assert.Equal(t, want.group, isUploadFailure(err, true), message)
	}
}

func TestErrorKeepsItsCauseAndDropsTheFile(t *testing.T) {
	err := &RPCError{Code: codeInternal, Message: "Failed: data:a/b;base64,aGk=: too large: data:a/b;base64,aGk="}

	assert.EqualError(t, err, "signal-cli error -32603: Failed: too large:")
}
