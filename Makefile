GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .cache/bin/golangci-lint
LINTER_STAMP := $(GOLANGCI_LINT).$(GOLANGCI_LINT_VERSION)
HOST_JAR := test/host/target/host.jar
NODE_MODULES := wasm/page/node_modules/.package-lock.json
NPM := npm --prefix wasm/page --silent
RESTIC := .cache/restic/bin/restic
NFPM_VERSION := 2.45.2
NFPM := .cache/nfpm-$(NFPM_VERSION)/nfpm
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
# It reads what the compiler writes, so each Go release builds its own.
APIDIFF := .cache/apidiff-$(APIDIFF_VERSION)-$(firstword $(shell go env GOVERSION))/apidiff

# v1.2.0 at a tag, v1.2.0+3.gabc1234 three commits later, and v0.0.0+COMMITS.gHASH before the first tag.
VERSION := $(shell { git describe --tags --match 'v[0-9]*' --dirty=+dirty || \
	{ commits=$$(git rev-list --count HEAD) && echo "v0.0.0-$$commits-g$$(git describe --always --exclude '*' --dirty=+dirty)"; }; } 2>/dev/null | \
	sed -E 's/-([0-9]+)-g([0-9a-f]+)/+\1.g\2/; s/(\+.*)\+dirty/\1.dirty/')
LDFLAGS := -X main.release=$(VERSION)

PREFIX ?= /usr/local
BINARY := bin/cdckeep
DIST := dist
ARCHES := amd64 arm64
FORMATS := deb rpm tar.gz
IMAGE := cdckeep
IMAGE_ARCH := $(shell go env GOARCH)
IMAGE_BUILDER := docker build
CA_CERTIFICATES := /etc/ssl/certs/ca-certificates.crt

.PHONY: build install install-files dist image nfpm run test page lint lint-go lint-api lint-page e2e e2e-oracle e2e-go e2e-browser e2e-systemd soak bench bench-stores clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/cdckeep ./cmd/cdckeep

install: build
	$(MAKE) install-files

# BINARY may be for another machine, so bin/cdckeep writes the completions and man pages.
install-files: to = $(DESTDIR)$(PREFIX)
install-files:
	umask 022 && mkdir -p "$(to)" && cd "$(to)" && mkdir -p bin lib/systemd/system lib/sysusers.d share/doc/cdckeep/examples \
		share/man/man1 share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d
	install -m 755 "$(BINARY)" "$(to)/bin/cdckeep"
	install -m 644 systemd/sysusers.conf "$(to)/lib/sysusers.d/cdckeep.conf"
	install -m 644 config/example.toml $(wildcard docs/*.*) "$(to)/share/doc/cdckeep"
	install -m 644 docs/examples/* "$(to)/share/doc/cdckeep/examples"
	umask 022 && sed 's|](docs/|](|g' README.md >"$(to)/share/doc/cdckeep/README.md"
	umask 022 && sed 's|/usr/bin/cdckeep|$(PREFIX)/bin/cdckeep|' systemd/cdckeep.service >"$(to)/lib/systemd/system/cdckeep.service"
	umask 022 && bin/cdckeep completion bash >"$(to)/share/bash-completion/completions/cdckeep"
	umask 022 && bin/cdckeep completion zsh >"$(to)/share/zsh/site-functions/_cdckeep"
	umask 022 && bin/cdckeep completion fish >"$(to)/share/fish/vendor_completions.d/cdckeep.fish"
	umask 022 && bin/cdckeep man "$(to)/share/man/man1"

# `make dist ARCHES=amd64 FORMATS=deb` builds one package.
dist: build $(NFPM)
	LDFLAGS='$(LDFLAGS)' NFPM=$(abspath $(NFPM)) systemd/packaging/build "$(DIST)" "$(ARCHES)" "$(FORMATS)"

# IMAGE_BUILDER='buildah build' needs no daemon. Nothing is pulled.
image:
	LDFLAGS='$(LDFLAGS)' systemd/packaging/build-image $(IMAGE_ARCH) "$(CA_CERTIFICATES)" $(IMAGE_BUILDER) --tag $(IMAGE)

nfpm: $(NFPM)

run: build
	bin/cdckeep demo

test:
	go test ./...

# Rebuilds wasm/dist, which is committed so that building and testing need no Node.
page: $(NODE_MODULES)
	$(NPM) run build

lint: lint-go lint-api lint-page

# The linter caches findings with absolute paths and reads nolint comments from there, so a cache suits one path only.
lint-go: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/findings/$(firstword $(shell pwd -P | cksum))
lint-go: $(LINTER_STAMP)
	go vet -tags e2e,soak,bench ./...
	$(GOLANGCI_LINT) run
	GOOS=js GOARCH=wasm $(GOLANGCI_LINT) run ./wasm/engine

lint-api: $(APIDIFF)
	test/release/apidiff $(APIDIFF)

lint-page: $(NODE_MODULES)
	$(NPM) run lint

# Needs the programs that test/install provides.
e2e: e2e-oracle e2e-go e2e-browser

# Run in its own folder, a test prints its counts even when it passes.
e2e-oracle: $(HOST_JAR)
	go test -C test/oracle -tags e2e -count=1

# E2E_FLAGS='-run Fence -v' picks tests. The other folders in test belong to `make test`.
E2E_PACKAGES = $(sort $(dir $(shell grep -lxE '//go:build e2e( && linux)?' ./test/*/*_test.go)))
e2e-go: $(HOST_JAR) $(NODE_MODULES)
	go test -tags e2e -count=1 -timeout 40m -skip AgreesWithDebezium $(E2E_FLAGS) $(E2E_PACKAGES)

# BROWSER_TESTS=validator picks files by the start of their names.
e2e-browser: $(HOST_JAR) $(NODE_MODULES)
	$(NPM) test -- $(BROWSER_TESTS)

# Boots the .deb in a virtual machine. Needs root, debootstrap and qemu-system-x86.
e2e-systemd:
	test/systemd/run

# Takes 20 minutes, or as long as SOAK_FLAGS='-length 3m' says.
soak:
	go test -tags e2e,soak -count=1 -timeout 0 -v ./test/soak $(SOAK_FLAGS)

# BENCH_FLAGS='-rounds 9 large fleet' picks suites. Needs zip, and micromamba or RESTIC=/path/to/restic.
bench: build $(RESTIC) $(if $(BENCH_FLAGS),,bench-stores)
	go run ./test/bench -restic $(RESTIC) $(BENCH_FLAGS)

# Needs the servers that test/install provides.
bench-stores:
	go test -C test/bench -tags e2e,bench -count=1 -timeout 0

clean:
	rm -rf bin dist test/host/target

$(NFPM):
	GOBIN=$(CURDIR)/$(@D) CGO_ENABLED=0 go install -trimpath github.com/goreleaser/nfpm/v2/cmd/nfpm@v$(NFPM_VERSION)

$(APIDIFF):
	GOBIN=$(CURDIR)/$(@D) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# conda-forge's build arrives in seconds; compiling the same version takes minutes.
$(LINTER_STAMP):
	mkdir -p $(@D)
	rm -rf $(GOLANGCI_LINT) $(GOLANGCI_LINT).* .cache/linter
ifneq ($(shell command -v micromamba),)
	micromamba create -y -q -p $(CURDIR)/.cache/linter -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)
	ln -s ../linter/bin/golangci-lint $(GOLANGCI_LINT)
else
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif
	touch $@

.cache/restic/bin/restic:
	micromamba create -y -q -p $(CURDIR)/.cache/restic -c conda-forge restic=0.18

$(HOST_JAR): test/host/pom.xml $(wildcard test/host/src/main/java/cdckeep/*.java)
	rm -rf test/host/target
	mvn -B -q -f test/host/pom.xml package

$(NODE_MODULES): wasm/page/package-lock.json
	npm --prefix wasm/page ci --no-audit --no-fund
