GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The real programs that the tests run against.
PEERS := g++ iproute2 nftables iceoryx libiceoryx-binding-c-dev libiceoryx-posh-dev cyclonedds-dev cyclonedds-tools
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
	go build -o bin/shmctl ./cmd/shmctl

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
