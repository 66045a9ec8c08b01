package health

import (
	"cmp"
	"fmt"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
)

// maxUnlisted bounds how many changed safety numbers of unlisted people are shown.
const maxUnlisted = 10

// A Viewer is whom problems are written for. The zero Viewer is told of no person.
type Viewer struct {
	operator, agent bool
	scope           access.Scope
}

// Operator is told of everybody.
func Operator() Viewer { return Viewer{operator: true} }

// Agent is told only of people who are heard, and whose direct chat matches its scope.
func Agent(scope access.Scope) Viewer { return Viewer{agent: true, scope: scope} }

// nameFor returns a person's number or UUID, or "" if the viewer may not be shown those.
func (f Facts) nameFor(viewer Viewer, person channels.Person) string {
	if viewer.operator || (viewer.agent && access.MayName(f.Policy, viewer.scope, person)) {
		return cmp.Or(person.Number, string(person.UUID))
	}
	return ""
}

// isAmong reports whether a listed person is one of the people, by their number or by the UUID that the log has for it.
func (f Facts) isAmong(people []channels.Person, listed channels.Person) bool {
	listed.UUID = cmp.Or(listed.UUID, f.Log.UUIDs[listed.Number])
	return slices.ContainsFunc(people, listed.Is)
}

func (f Facts) hearsOthersThan(people []channels.Person) bool {
	return access.HearsUnlisted(f.Policy) ||
		slices.ContainsFunc(f.Policy.Users, func(user channels.Person) bool { return !f.isAmong(people, user) })
}

func (f Facts) safetyNumberProblems(viewer Viewer) (problems []Problem) {
	for _, person := range f.People {
		if f.isAmong(f.Untrusted, person) {
			p := f.changedSafetyNumber(viewer, person, "a listed person")
			p.BlocksReceiving, p.BlocksSending, p.Partial = true, true, f.hearsOthersThan(f.Untrusted)
			problems = append(problems, p)
		}
	}
	// Anybody can cause these, so they are only warnings.
	unlisted := slices.DeleteFunc(slices.Clone(f.Untrusted), func(p channels.Person) bool { return slices.ContainsFunc(f.People, p.Is) })
	for _, person := range unlisted[:min(len(unlisted), maxUnlisted)] {
		problems = append(problems, f.changedSafetyNumber(viewer, person, "somebody"))
	}
	return problems
}

func (f Facts) changedSafetyNumber(viewer Viewer, person channels.Person, unnamed string) Problem {
	who, fix := f.nameFor(viewer, person), "`signal-mcpl status` says who it is, and how to trust the new one"
	if who != "" {
		fix = "compare the new one with theirs, and trust it, with `signal-mcpl trust " + who + "`"
	}
	return Problem{
		Code: SafetyNumberChanged, Fix: fix,
		Cause: "the safety number of " + cmp.Or(who, unnamed) + " has changed, so their messages are held back and none reaches them",
	}
}

func (f Facts) blockedProblems(viewer Viewer) (problems []Problem) {
	for _, person := range f.People {
		if f.isAmong(f.Blocked, person) {
			problems = append(problems, Problem{
				Code: PersonBlocked, BlocksReceiving: true, Partial: f.hearsOthersThan(f.Blocked),
				Cause: "the account has blocked " + cmp.Or(f.nameFor(viewer, person), "a listed person") + ", so signal-cli drops their messages",
				Fix:   "unblock them on the account's phone, or with signal-cli's unblock command",
			})
		}
	}
	return problems
}

func (f Facts) unresolvedProblems(viewer Viewer) (problems []Problem) {
	self := cmp.Or(f.Number, f.Log.Account.Number, f.Account)
	for _, person := range f.People {
		if person.UUID != "" || person.Number == self {
			continue
		}
		p := Problem{
			Code: NumberUnresolved, Cause: "a listed number has no UUID yet, so its messages may not be recognised",
			Fix: "`signal-mcpl status` says which it is, and how to list the UUID instead",
		}
		if f.nameFor(viewer, person) != "" {
			p.Cause = person.Number + " has no UUID yet; Signal tells it once they write and share their profile"
			p.Fix = "if they have written and aren't heard, take their UUID from `signal-mcpl chats`, " +
				"and list it instead of the number in " + f.settingsOf(person)
		}
		if f.Log.LookupError != "" {
			p.Cause += ". The last lookup failed: " + f.Log.LookupError
		}
		if viewer.operator && f.Log.Unidentified > 0 {
			p.Cause += fmt.Sprintf(". %d message(s) that could be theirs are waiting", f.Log.Unidentified)
		}
		problems = append(problems, p)
	}
	return problems
}

func (f Facts) settingsOf(person channels.Person) string {
	switch user, owner := slices.ContainsFunc(f.Policy.Users, person.Is), slices.ContainsFunc(f.Policy.Owners, person.Is); {
	case user && owner:
		return "SIGNAL_DM_USERS and SIGNAL_OWNER"
	case owner:
		return "SIGNAL_OWNER"
	}
	return "SIGNAL_DM_USERS"
}
