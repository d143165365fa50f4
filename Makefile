# Each target first installs what it needs, on Debian and Ubuntu.

# TAGS=mpi builds or installs the MPI flavour.
TAGS =
PREFIX = /usr/local
ZSH_COMPLETIONS = $(PREFIX)/share/zsh/site-functions

# The wrapper compiler in CC decides which MPI that is.
MPICH = $(shell $(CC) -E -dM -include mpi.h -x c /dev/null 2>/dev/null | grep -q 'define MPICH' && echo mpich)
ALL_TAGS = $(TAGS)$(if $(filter mpi,$(TAGS)),$(if $(MPICH), mpich))

.PHONY: build mpi run test test-serial test-mpi test-mpich test-s3 test-versions lint bench install deb install-test image-test clean

build:
	@scripts/need build $(TAGS)
	go build -tags '$(ALL_TAGS)' -o bin/h5gauge ./cmd/h5gauge

mpi:
	@$(MAKE) --no-print-directory build TAGS=mpi

run: build
	bin/h5gauge run

test: test-serial test-mpi

# The default timeout would fail the tests on a very busy machine.
test-serial:
	@scripts/need build test
	go test -timeout 1h ./...
	CGO_ENABLED=0 go test ./internal/engine/... ./measure
	go test -C examples/backend ./...

test-mpi:
	@scripts/need build mpi test
	go test -tags mpi -run 'MPI|Parallel' ./cmd/... ./internal/targets

test-mpich:
	@scripts/need build mpi mpich test
	CC=mpicc.mpich go test -tags mpi,mpich -run 'MPI|Parallel' ./cmd/... ./internal/targets
	scripts/test-wrappers

test-s3:
	@scripts/need build test
	scripts/test-s3

test-versions:
	scripts/test-versions

lint:
	@scripts/need build mpi
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	go vet -tags mpi ./...
	go vet -C examples/backend ./...
	golangci-lint run
	golangci-lint run --build-tags mpi
	cd examples/backend && golangci-lint run

# BENCH selects benchmarks by name. IOR names a built ior, with mdtest beside it; without it, those two are skipped.
BENCH = .
bench:
	@scripts/need build mpi test bench
	go build -o bin/bench/h5gauge ./cmd/h5gauge
	go build -tags mpi -o bin/bench/h5gauge-mpi ./cmd/h5gauge
	go test -v -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 3h ./benchmarks

install: build
	bin/h5gauge man >bin/h5gauge.1
	gzip -9nf bin/h5gauge.1
	bin/h5gauge completion bash >bin/completion.bash
	bin/h5gauge completion zsh >bin/completion.zsh
	install -D bin/h5gauge '$(DESTDIR)$(PREFIX)/bin/h5gauge'
	install -Dm644 bin/h5gauge.1.gz '$(DESTDIR)$(PREFIX)/share/man/man1/h5gauge.1.gz'
	install -Dm644 bin/completion.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/h5gauge'
	install -Dm644 bin/completion.zsh '$(DESTDIR)$(ZSH_COMPLETIONS)/_h5gauge'
	install -d '$(DESTDIR)$(PREFIX)/lib/h5gauge' '$(DESTDIR)$(PREFIX)/libexec/h5gauge'
	umask 022 && bin/h5gauge build-library '$(DESTDIR)$(PREFIX)/lib/h5gauge'
	ln -sf ../../bin/h5gauge '$(DESTDIR)$(PREFIX)/libexec/h5gauge/h5perf_serial'

deb:
	rm -rf dist
	@$(MAKE) --no-print-directory install DESTDIR=dist/root PREFIX=/usr ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	scripts/deb

install-test: deb
	scripts/install-test

image-test: deb
	@scripts/need image
	scripts/image-test

clean:
	rm -rf bin dist
