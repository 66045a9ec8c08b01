# CONTRIBUTING.md says when to use which.
.PHONY: build short test volume lint apidiff interop ci vuln

build:
	go build ./cmd/signal-mcpl

short:
	go test -short ./...

test:
	go test ./...

volume:
	TEST_VOLUME=1 go test ./...

lint:
	.ci/lint

apidiff:
	.ci/apidiff

interop:
	interop/run

ci:
	.ci/run

vuln:
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...
