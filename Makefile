# Each target first installs what it needs, on Debian and Ubuntu.

# TAGS=mpi builds or installs the MPI flavour.
TAGS =

.PHONY: build mpi run test test-serial test-mpi lint bench clean

build:
	@scripts/need build $(TAGS)
	go build -tags '$(TAGS)' -o bin/h5gauge ./cmd/h5gauge

mpi:
	@$(MAKE) --no-print-directory build TAGS=mpi

run: build
	bin/h5gauge run

test: test-serial test-mpi

test-serial:
	@scripts/need build test
	go test ./...

test-mpi:
	@scripts/need build mpi test
	go test -tags mpi -run 'MPI|Parallel' ./cmd/... ./internal/backends

lint:
	@scripts/need build mpi
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	go vet -tags mpi ./...
	golangci-lint run
	golangci-lint run --build-tags mpi

# BENCH selects benchmarks by name. IOR names a built ior; without it, that comparison is skipped.
BENCH = .
bench:
	@scripts/need build mpi test bench
	go build -o bin/bench/h5gauge ./cmd/h5gauge
	go build -tags mpi -o bin/bench/h5gauge-mpi ./cmd/h5gauge
	go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 3h ./benchmarks

clean:
	rm -rf bin dist
