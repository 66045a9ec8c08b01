package signalsim

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var unmet = Person{UUID: "d00d0000-4e5f-4a61-8c73-000000000155", Number: "+12025550155", Name: "Sender D", Unresolved: true}

const byUnmetNumber = `{"recipient":["+12025550155"],"allRecipients":true,"message":"hello"}`

// listed returns the number and UUID of each contact.
func listed(t *testing.T, d *Daemon, params string) (pairs [][2]string) {
	t.Helper()
	var contacts []struct{ Number, UUID string }
	require.NoError(t, json.Unmarshal([]byte(result(t, d, "listContacts", params)), &contacts))
	for _, contact := range contacts {
		pairs = append(pairs, [2]string{contact.Number, contact.UUID})
	}
	return pairs
}

func TestOnlyGetUserStatusLooksANumberUpAgain(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		person := unmet
		person.NumberHidden = hidden
		d := start(t, Options{People: []Person{person}})
		numberOnly := [][2]string{{person.Number, ""}}
		assert.Equal(t, numberOnly, listed(t, d, byUnmetNumber))

		d.Emit(Text(person, "first"))
		assert.Contains(t, result(t, d, "send", byUnmetNumber), `{"uuid":null,"number":"+12025550155","username":null},"type":"SUCCESS"`)
		assert.Equal(t, person, d.Sent()[0].To)
		assert.Contains(t, result(t, d, "getUserStatus", byUnmetNumber), person.PNI(), "the message is still on the server")
		client := subscribe(t, d, "")
		assert.Contains(t, client.next(t), `"sourceNumber":null,"sourceUuid":"`+person.UUID+`","sourceName":"Sender D"`)
		assert.Equal(t, numberOnly, listed(t, d, byUnmetNumber))
		assert.Subset(t, listed(t, d, `{"allRecipients":true}`), [][2]string{{person.Number, ""}, {"", person.UUID}})
		assert.Contains(t, result(t, d, "send", `{"recipient":"`+person.UUID+`","message":"x"}`), `"number":null`)

		assert.Contains(t, result(t, d, "getUserStatus", byUnmetNumber), person.UUID)
		assert.Equal(t, [][2]string{{person.Number, person.UUID}}, listed(t, d, byUnmetNumber))
		d.Emit(Text(person, "second"))
		assert.Contains(t, client.next(t), `"sourceNumber":"+12025550155"`)
		assert.Equal(t, 3, d.Lookups())
		assert.Equal(t, 3, d.ProfileFetches())
	}
}

func TestSomePeopleAreNeverTied(t *testing.T) {
	private, unfindable := unmet, unmet
	private.NoProfileKey, unfindable.Undiscoverable = true, true
	for person, status := range map[Person]string{private: unmet.PNI(), unfindable: `"uuid":null,"isRegistered":false`} {
		d := start(t, Options{})
		d.Emit(Text(person, "hello"))
		subscribe(t, d, "").next(t)
		assert.Contains(t, result(t, d, "getUserStatus", byUnmetNumber), status)
		assert.False(t, d.IsResolved(person))
	}
}

func TestFailedLookups(t *testing.T) {
	d := start(t, Options{People: []Person{unmet}})
	for fault, code := range map[LookupFault]int{LookupsUnreachable: -3, LookupsRateLimited: -5} {
		d.FailLookups(fault)
		assert.Empty(t, listed(t, d, byUnmetNumber))
		assert.Contains(t, string(rpc(t, d, "send", byUnmetNumber).Error.Data), UnregisteredFailure)
		assert.Equal(t, code, errorCode(t, d, "getUserStatus", byUnmetNumber))
	}
	d.FailLookups(LookupsWork)
	assert.Len(t, listed(t, d, byUnmetNumber), 1)
}

func TestSomebodyWithoutAProfileKeyIsOnlyInvited(t *testing.T) {
	d := start(t, Options{})
	d.SetPerson(unmet)
	result(t, d, "updateGroup", `{"groupId":$G2,"member":["+12025550155",$B]}`)
	assert.Equal(t, []string{SenderB.UUID}, d.Sent()[0].Added)
	assert.Equal(t, []string{unmet.UUID}, d.Sent()[0].Invited)
	assert.Contains(t, result(t, d, "listGroups", `{"groupId":$G2}`), `"pendingMembers":[{"number":"+12025550155","uuid":null}]`)
}
