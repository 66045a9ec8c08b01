// Package procgroup starts a program in a process group of its own, and ends it with its children.
package procgroup
