GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The real programs that the tests run against.
PEERS := g++ iproute2 nftables iceoryx libiceoryx-binding-c-dev libiceoryx-posh-dev cyclonedds-dev cyclonedds-tools
PEERS += libacl1-dev bash-completion man-db systemd
PEERS += $(if $(filter aarch64,$(shell uname -m)),,g++-aarch64-linux-gnu)

# Debian's arm64 iceoryx is unpacked here, not installed, so that the machine's own packages stay as they are.
ARM64 := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/shmctl-test/arm64
ARM64_APT := apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=$(shell id -un) \
	-o Dir::State=$(ARM64)/apt -o Dir::State::status=/dev/null -o Dir::Cache=$(ARM64)/apt
ARM64_PACKAGES := iceoryx libacl1 libacl1-dev libncurses6 libtinfo6 \
	$(addprefix libiceoryx-,binding-c-dev binding-c2 hoofs-dev hoofs2 introspection2 platform2) \
	$(addprefix libiceoryx-posh,-dev 2 -config2 -gateway2 -roudi2)

.PHONY: build demo test test-arm64 peers lint

build:
	go build $(STAMP) -o bin/shmctl ./cmd/shmctl

demo: build
	go build -o examples/camera/camera ./examples/camera
	SHMCTL_DOMAIN=demo bin/shmctl up examples/camera

test: peers
	go mod download
	go test -count=1 -timeout 30m ./...
	go test -count=1 -timeout 30m -race ./rmwshm/...

# Cross-builds everything, and runs the interoperation suite on aarch64 programs under qemu-user.
test-arm64: PEERS += qemu-user
test-arm64: peers $(ARM64)/usr
	GOARCH=arm64 CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ go build ./...
	SHMCTL_TEST_ARM64=1 SHMCTL_TEST_ICEORYX=$(ARM64)/usr go test -count=1 -timeout 30m -skip Access ./rmwshm/internal/interop

$(ARM64)/usr:
	mkdir -p $(ARM64)/apt/lists/partial $(ARM64)/unpacked/usr/lib
	ln -sfn usr/lib $(ARM64)/unpacked/lib
	$(ARM64_APT) update
	cd $(ARM64)/apt && $(ARM64_APT) download $(ARM64_PACKAGES)
	for package in $(ARM64)/apt/*.deb; do dpkg-deb --fsys-tarfile $$package | tar -x --keep-directory-symlink -C $(ARM64)/unpacked || exit; done
	mv $(ARM64)/unpacked/usr $@
	rm -r $(ARM64)/apt $(ARM64)/unpacked

peers:
	@dpkg -s $(PEERS) >/dev/null 2>&1 || { \
		$(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(PEERS); }

lint:
	go vet ./...
	go run $(GOLANGCI_LINT) run

# Installing and packaging: see docs/install.md.

PREFIX = $(if $(SUDO),$(HOME)/.local,/usr/local)
HOST_ARCH = $(shell go env GOHOSTARCH)
ARCH = $(HOST_ARCH)
ARCHS = amd64 arm64
STAMP = -buildvcs=auto -ldflags='$(STRIP_DWARF) -X main.version=$(VERSION)'
# Only the command line sets the version: other programs leave a VERSION in the environment.
VERSION =

TRIPLET_amd64 := x86_64-linux-gnu
TRIPLET_arm64 := aarch64-linux-gnu
cross-compiler = $(if $(filter-out $(HOST_ARCH),$1),$(or $(TRIPLET_$1),$(error $1 is neither amd64 nor arm64))-gcc)
need = $(if $(shell command -v $1),,$(error $1 is missing; $2))

.PHONY: install uninstall package

# Recipes take the folder from the environment, so that no character in it is special.
install uninstall: export DEST = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install package: export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)

install: private STRIP_DWARF = -w
install: private CROSS = $(addprefix CC=,$(call cross-compiler,$(ARCH)))
install:
	$(call need,go,install Go or put it on this user's PATH)
	umask 022 && mkdir -p "$$DEST" && cd "$$DEST" && mkdir -p bin lib/systemd/system share/man/man1 share/doc/shmctl/docs \
		share/bash-completion/completions share/fish/vendor_completions.d share/zsh/site-functions
	CGO_ENABLED=1 GOARCH=$(ARCH) $(CROSS) go build -trimpath $(STAMP) -o "$$DEST/bin/shmctl" ./cmd/shmctl
	chmod 755 "$$DEST/bin/shmctl"
	umask 022 && generator=$$(mktemp) && trap 'rm -f "$$generator"' EXIT && \
		CGO_ENABLED=1 GOARCH=$(HOST_ARCH) go build -trimpath -ldflags=-s -tags manpages -o "$$generator" ./cmd/shmctl && \
		"$$generator" manpages "$$DEST/share/man/man1" && \
		"$$generator" completion bash >"$$DEST/share/bash-completion/completions/shmctl" && \
		"$$generator" completion fish >"$$DEST/share/fish/vendor_completions.d/shmctl.fish" && \
		"$$generator" completion zsh >"$$DEST/share/zsh/site-functions/_shmctl"
	gzip -9nf "$$DEST"/share/man/man1/shmctl*.1
	install -m644 internal/packaging/systemd/* "$$DEST/lib/systemd/system"
	install -m644 *.md "$$DEST/share/doc/shmctl"
	install -m644 docs/* "$$DEST/share/doc/shmctl/docs"

uninstall:
	cd "$$DEST" && rm -rf bin/shmctl lib/systemd/system/shmctl-roudi@.* share/man/man1/shmctl*.1.gz share/doc/shmctl \
		share/bash-completion/completions/shmctl share/fish/vendor_completions.d/shmctl.fish share/zsh/site-functions/_shmctl

package:
	$(call need,dpkg-deb,install the package dpkg)
	$(foreach arch,$(ARCHS),$(foreach cc,$(call cross-compiler,$(arch)),$(call need,$(cc),install the packages \
		gcc-$(subst _,-,$(TRIPLET_$(arch))) and libc6-dev-$(arch)-cross or pass ARCHS=$(HOST_ARCH))))
	for arch in $(ARCHS); do \
		rm -rf dist/root && $(MAKE) --no-print-directory install ARCH=$$arch DESTDIR=dist/root PREFIX=/usr && \
		internal/packaging/package.sh $$arch dist/root dist && rm -r dist/root || exit; \
	done
