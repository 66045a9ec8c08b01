package interop

// A network is a signal-cli daemon without accounts, and the phones that it can reach. Its methods fail the test.
type network interface {
	// daemonURL is where the daemon listens.
	daemonURL() string
	// home is the daemon's home folder.
	home() string
	// restartDaemon stops the daemon, calls meanwhile, and returns once the daemon answers again.
	restartDaemon(meanwhile func())

	// addPhone registers somebody whom no account has met, and returns them with their UUID.
	addPhone(p person) person
	// addGroup returns the id of a new group. Its first member is its admin.
	addGroup(name string, members ...person) string
	// saveContacts fills a phone's address book, before a daemon is linked to it.
	saveContacts(owner person, book addressBook)
	// changeSafetyNumber has somebody install Signal again, with a new key.
	changeSafetyNumber(p person)

	// scan has a phone confirm the link that a QR code asks for. Its dark modules are true.
	scan(owner person, code [][]bool)
	// unlink has a phone remove the daemon from its devices.
	unlink(owner person)

	// send has a phone write to a linked account, or to its own Note to Self.
	send(account person, m message)
	// inbox lists what a phone has got, oldest first.
	inbox(p person) []message

	// requireCaptcha has Signal refuse sends to somebody, until a solution comes with the token.
	requireCaptcha(recipient person, token string)
	// limitRate has Signal refuse sends to somebody as too many, or take them again.
	limitRate(recipient person, limited bool)
}

// An addressBook lists whom a phone knows, by number and UUID and with their profiles, and its groups.
type addressBook struct {
	contacts []person
	groups   []string
}

const (
	// captchaSolution is what the captcha's page gives to somebody who has solved it.
	captchaSolution = "signalcaptcha://signal-hcaptcha.solved"
	// retryAfterSeconds is how long Signal asks a refused sender to wait.
	retryAfterSeconds = 86400
)
