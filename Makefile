GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The real programs that the tests run against.
PEERS := g++ iproute2 iceoryx libiceoryx-binding-c-dev libiceoryx-posh-dev cyclonedds-dev cyclonedds-tools

.PHONY: build test peers lint

build:
	go build -o bin/shmctl ./cmd/shmctl

test: peers
	go mod download
	go test -count=1 -timeout 30m ./...

peers:
	@dpkg -s $(PEERS) >/dev/null 2>&1 || { \
		$(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(PEERS); }

lint:
	go vet ./...
	go run $(GOLANGCI_LINT) run
