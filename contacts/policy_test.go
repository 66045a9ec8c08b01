package contacts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

var (
	owner    = channels.Person{UUID: "bbbbbbbb-0000-4000-8000-000000000001", Number: "+12025550100"}
	friend   = channels.Person{UUID: "aaaaaaaa-0000-4000-8000-000000000002", Number: "+12025550111"}
	stranger = channels.Person{UUID: "cccccccc-0000-4000-8000-000000000003", Number: "+12025550112"}

	withFriend, withStranger = channels.Direct(friend.UUID), channels.Direct(stranger.UUID)
)

const (
	choir channels.ID = "signal:group:TgdAhWK+24tgzgXB3s/jrRa3IjCWfeAfZAt+Rym0n84="
	band  channels.ID = "signal:group:umiavZPJxqfQi1tcBN0n9taXVevpqH+5aec9/BFmDjg="
)

func newDirectory(policy contacts.Policy, inFile map[channels.ID]string) *contacts.Directory {
	d := contacts.NewDirectory(policy, inFile)
	d.SetSelf(owner)
	return d
}

func listing(users ...channels.Person) contacts.Policy { return contacts.Policy{Users: users} }

func spokenIn(chat channels.ID, speaker channels.Person) channels.Chat {
	return channels.Chat{ID: chat, Speakers: []channels.UUID{speaker.UUID}}
}

func TestHears(t *testing.T) {
	var everybody contacts.Policy
	open := contacts.Policy{Users: []channels.Person{friend, owner}, OpenGroups: []channels.ID{choir}}
	only := contacts.Policy{OnlyGroups: []channels.ID{choir}, OpenGroups: []channels.ID{band}}

	for name, tc := range map[string]struct {
		policy contacts.Policy
		chat   channels.ID
		author channels.Person
		want   contacts.Verdict
	}{
		"anybody, without a list":        {everybody, withStranger, stranger, contacts.Heard},
		"listed by UUID":                 {listing(channels.Person{UUID: friend.UUID}), withFriend, friend, contacts.Heard},
		"listed by number":               {listing(channels.Person{Number: friend.Number}), choir, friend, contacts.Heard},
		"unlisted, in a group":           {open, band, stranger, contacts.Unlisted},
		"unlisted, in an open group":     {open, choir, stranger, contacts.Heard},
		"unlisted, directly":             {open, withStranger, stranger, contacts.Unlisted},
		"whitelisted group":              {only, choir, stranger, contacts.Heard},
		"open group off the whitelist":   {only, band, friend, contacts.Excluded},
		"direct chat beside a whitelist": {only, withFriend, friend, contacts.Excluded},
		"phone, without a list":          {everybody, withFriend, owner, contacts.OwnPhone},
		"phone, to itself":               {open, channels.Direct(owner.UUID), owner, contacts.Heard},
		"phone, to a listed person":      {open, withFriend, owner, contacts.Heard},
		"phone, in an admitted group":    {open, choir, owner, contacts.Heard},
		"phone, in another group":        {open, band, owner, contacts.Unlisted},
		"phone, to a stranger":           {open, withStranger, owner, contacts.Unlisted},
	} {
		d := newDirectory(tc.policy, nil)
		d.MarkResolved()

		assert.Equal(t, tc.want, d.Hears(tc.chat, tc.author, channels.Person{UUID: tc.chat.Person()}), name)
	}
}

func TestOnlyAHiddenNumberWaitsForTheLookup(t *testing.T) {
	d := newDirectory(listing(channels.Person{Number: friend.Number}), nil)
	hidden := channels.Person{UUID: stranger.UUID}

	assert.Equal(t, contacts.Unlisted, d.Hears(withStranger, stranger, stranger))
	assert.Equal(t, contacts.Undecided, d.Hears(withStranger, hidden, hidden))
	assert.False(t, d.Admits(withStranger))
	d.MarkResolved()
	assert.Equal(t, contacts.Unlisted, d.Hears(withStranger, hidden, hidden))
}

func TestGroupIsAdmittedOnceAListedPersonSpeaks(t *testing.T) {
	d := newDirectory(listing(friend, owner), nil)

	d.Learn(spokenIn(choir, stranger))
	d.Learn(spokenIn(choir, owner))
	assert.False(t, d.Admits(choir))

	d.Learn(spokenIn(choir, friend))
	assert.True(t, d.Admits(choir))
}

func TestFiledGroupIsAdmittedUntilTheLogKnowsBetter(t *testing.T) {
	d := newDirectory(listing(friend), map[channels.ID]string{choir: "Choir", withStranger: "Sender C"})

	assert.Equal(t, []channels.ID{choir}, d.Chats())
	d.Restore(spokenIn(choir, stranger))
	assert.Empty(t, d.Chats())
}
