// Package interop tests the built binary against a real signal-cli, and holds the simulator to the same results.
//
// Each scenario is written once, and runs on both: a phone writes, the agent answers, and the test looks at what the
// phone got. Plain go test runs them on the simulator. The script interop/run adds the real daemon, linked to the mock
// server in interop/mock, which also plays the phones. The files named harness_*_test.go are the scenarios' vocabulary.
package interop
