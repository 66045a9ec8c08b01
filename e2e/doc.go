// Package e2e tests the built binary between a simulated daemon and a scripted host.
//
// It has what needs a process, a pipe, a signal or a command line, and a whole job
// for each feature. A rule's other tests are in the package that owns the rule. All
// use the harness in internal/dev/bridgetest. With -short, none of these run.
//
// To rewrite the golden files, run
//
//	go test ./e2e -update
package e2e
