// Package structure tests that the code is laid out as docs/architecture.md
// says, and that the paths and links in the manual lead somewhere.
package structure
