package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

// Self returns the account, as far as the settings name it.
func (c Config) Self() channels.Person { return channels.Person{Number: c.Account, UUID: c.SelfUUID} }

// Policy returns who is heard, and who may be written to.
func (c Config) Policy() contacts.Policy {
	return contacts.Policy{
		Users: c.DMUsers, OpenGroups: c.OpenGroups, OnlyGroups: c.GroupWhitelist, Sending: c.SendPolicy, Owners: c.Owners,
		WatchGroups: c.WatchGroups, ActiveGroups: c.ActiveGroups, SharedAccount: c.SharedAccount,
	}
}

// Zone returns the time zone in which times are shown and schedules are read.
func (c Config) Zone() *time.Location {
	zone, err := time.LoadLocation(c.Timezone)
	if c.Timezone == "" || err != nil { // Load has checked the name
		return time.Local
	}
	return zone
}

// ConsumerFor returns the name under which a host's progress is kept. The
// whitelist is part of it, so that a trial on a few groups never takes production's messages.
func (c Config) ConsumerFor(client string) string {
	name := cmp.Or(channels.OneLine(client, 64), "unnamed")
	if len(c.GroupWhitelist) > 0 {
		groups := slices.Compact(slices.Sorted(slices.Values(c.GroupWhitelist)))
		name += fmt.Sprintf("+%.4x", sha256.Sum256(fmt.Append(nil, groups)))
	}
	return cmp.Or(c.Consumer, name)
}

// Debounce returns how long a chat must be quiet before it wakes the agent, or a default if that is unset.
func (c Config) Debounce(unset time.Duration) time.Duration {
	if c.DebounceMS == nil {
		return unset
	}
	return time.Duration(*c.DebounceMS) * time.Millisecond
}
