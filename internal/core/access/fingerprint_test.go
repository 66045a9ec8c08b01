package access_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
)

// noBearingOnIntake names the fields of [contacts.Policy] that don't change what is kept of what arrives.
var noBearingOnIntake = []string{"Sending"}

func intakeFingerprint(policy contacts.Policy) string {
	return access.NewRules(nil, policy, nil).IntakeFingerprint()
}

// pinnedPolicy has a known fingerprint, so it never changes. No two of its lists are equal.
func pinnedPolicy() contacts.Policy {
	return contacts.Policy{
		Users: []channels.Person{{Number: "+12025550111"}}, Owners: []channels.Person{{Number: "+12025550122"}},
		OpenGroups: []channels.ID{"open"}, OnlyGroups: []channels.ID{"only"},
		WatchGroups: []channels.ID{"watch"}, ActiveGroups: []channels.ID{"active"},
		SharedAccount: true, Sending: contacts.SendOnApproval,
	}
}

// Rules.Fingerprint needs no such test, since it prints the whole policy.
func TestIntakeFingerprintCoversEveryFieldOfThePolicy(t *testing.T) {
	everyField := pinnedPolicy() // give a new field a value here
	for field, value := range reflect.ValueOf(everyField).Fields() {
		var policy contacts.Policy
		reflect.ValueOf(&policy).Elem().FieldByIndex(field.Index).Set(value)
		covered := intakeFingerprint(policy) != intakeFingerprint(contacts.Policy{})

		if slices.Contains(noBearingOnIntake, field.Name) {
			assert.False(t, covered, "IntakeFingerprint covers contacts.Policy.%s, so take it out of noBearingOnIntake", field.Name)
		} else {
			assert.True(t, covered, "contacts.Policy.%s doesn't change IntakeFingerprint, so processes that differ only in it "+
				"would share a position in the stream. If it bears on who is heard, set it in everyField, and add it to "+
				"IntakeFingerprint only while it is set, since fingerprints are stored. If not, name it in noBearingOnIntake.", field.Name)
		}
	}
}

func TestIntakeFingerprintKeepsItsStoredValues(t *testing.T) {
	const why = "logs store it in a reader's name, beside its position in the stream"
	assert.Equal(t, "88b7fa408f6a732a", intakeFingerprint(contacts.Policy{}), why)
	assert.Equal(t, "3b889b54a4bbf368", intakeFingerprint(pinnedPolicy()), why)
}
