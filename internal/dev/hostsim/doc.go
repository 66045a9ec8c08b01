// Package hostsim plays an MCPL or MCP host, for tests, benchmarks and the demo.
//
// A [Host] talks to one server over a [Conn]: a child's stdio from [Start], or a
// WebSocket from [Dial]. Its [Profile] says which real host it imitates, and its
// [Script] answers each message that the server delivers. Whatever a real host
// would choke on is listed by [Host.Violations].
//
// The package has its own wire types and imports nothing from this module, so
// it can't share the server's mistakes.
package hostsim
