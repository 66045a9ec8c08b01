// Package bridgetest runs a whole bridge between a simulated daemon and a scripted
// host, with real SQLite files. Tests import it with a dot.
//
// A test makes a [World] (a daemon and some empty folders) and starts one or more
// bridges in it. It also fails if a bridge breaks the host's protocol.
//
//	func TestMessageArrives(t *testing.T) {
//		FakeClock(t, func(t *testing.T) {
//			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number}})
//			assert.Contains(t, b.Hear(signalsim.Text(SenderA, "hello")).Text(), "hello")
//		})
//	}
//
// A bridge runs in the test's own process, over a network in memory. Without
// [FakeClock] it does so in real time. Package e2e sets [Binary], and there each
// bridge is a process, which [Bridge.Kill], [World.Run] and [World.Command] need.
//
// Hosts connect as over stdio. To run any test over WebSocket, add -websocket.
package bridgetest
