// Package compat tests that the built binary still offers all that the release did.
//
// Each file in testdata lists one side of the release, as the tests here saw it
// on a build of commit 189bbe3. Today's binary may offer more, and never less.
// After a new release, add its lines with
//
//	go test ./internal/dev/compat -record /path/to/the/released/binary
//
// The script .ci/apidiff does the same job for the exported Go names.
package compat
