# Checks that run on a schedule: one is too slow for every change, and the other's verdict changes with no commit.
.PHONY: test-race govulncheck

# The race detector needs cgo, so this compiles Kubernetes afresh.
test-race: fixture-operator
	CGO_ENABLED=1 $(GO_TEST) -race -timeout=120m ./...

# Reads the Go vulnerability database over the network.
govulncheck: $(TOOLS)/govulncheck
	$(TOOLS)/govulncheck ./...
