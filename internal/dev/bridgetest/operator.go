package bridgetest

import (
	"io"

	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

// An Operator works on the log as a command does, beside the bridges that run.
type Operator struct {
	world *World
	app   *app.App
}

// OpenOperator opens the log until the test ends.
func (w *World) OpenOperator(env Settings) Operator {
	w.T.Helper()
	a, err := app.Open(app.Options{Environ: w.environ(env), Log: io.Discard, OneShot: true, Dial: w.network.Dial})
	require.NoError(w.T, err)
	w.T.Cleanup(func() { require.NoError(w.T, a.Close()) })
	return Operator{w, a}
}

// View returns what the operator sees now.
func (o Operator) View() access.View {
	view := o.app.Core.Rules.View(access.Scope{})
	view.Sync()
	return view
}

// Change commits a change.
func (o Operator) Change(change func(store.RecordTx)) {
	o.world.T.Helper()
	require.NoError(o.world.T, store.Update(o.View().Log, change))
}

// SetMode stores the mode of a chat's id or a number.
func (o Operator) SetMode(address string, mode contacts.Mode) {
	o.world.T.Helper()
	o.Change(func(tx store.RecordTx) { access.SetMode(tx, channels.ID(address), mode) })
}
