package hostsim

// A Script decides the answer to each delivered message that the host has no
// objection to. It is called in order of arrival, from one goroutine, and no
// frame is read meanwhile.
type Script func(Delivery) Result

// A Delivery is one attempt to hand a message to the host.
type Delivery struct {
	Message
	// Push is the request, if the message came by push/event.
	Push *Push
	// Batch counts the requests that carried messages, from 1.
	Batch int
}

// A Result is the host's answer to one message.
type Result struct {
	refused bool
	reason  string
	failure *Error
	held    bool
}

// Accept takes the message.
func Accept() Result { return Result{} }

// Refuse answers accepted:false, with the reason unless it is empty.
func Refuse(reason string) Result { return Result{refused: true, reason: reason} }

// Fail answers the request with an error, so nothing in its batch is accepted.
func Fail(code int, message string) Result {
	return Result{failure: &Error{Code: code, Message: message}}
}

// Hold leaves the message's request unanswered until [Host.Release].
func Hold() Result { return Result{held: true} }

// Always gives every message the same verdict.
func Always(verdict Result) Script { return func(Delivery) Result { return verdict } }

// InTurn gives the verdicts to the first deliveries, and accepts the rest.
func InTurn(verdicts ...Result) Script {
	return func(Delivery) Result {
		if len(verdicts) == 0 {
			return Accept()
		}
		next := verdicts[0]
		verdicts = verdicts[1:]
		return next
	}
}

// SetScript replaces the script. Nil accepts everything.
func (h *Host) SetScript(script Script) { h.update(func() { h.inbox.script = script }) }
