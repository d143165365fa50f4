# `make run` and `make test` first install what is missing, on Debian and Ubuntu.

.PHONY: build run test test-serial lint bench clean

build:
	@scripts/need build
	go build -o bin/h5gauge ./cmd/h5gauge

run: build
	bin/h5gauge run

test: test-serial

test-serial:
	@scripts/need build test
	go test ./...

lint:
	@scripts/need build
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	golangci-lint run

# BENCH selects benchmarks by name.
BENCH = .
bench: build
	@scripts/need test bench
	go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./benchmarks

clean:
	rm -rf bin dist
