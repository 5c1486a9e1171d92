# Build, test, vet and lint all compile with the same flags, so that they share one build cache: compiling
# Kubernetes afresh takes many minutes. Tests skip vet because lint runs it.
export CGO_ENABLED := 0

LDFLAGS := -s -w
GO_BUILD = go build -ldflags='$(LDFLAGS)'
GO_TEST = go test -vet=off -ldflags='-s -w' -timeout=30m
TOOLS := bin/tools
MODULE := github.com/podfit/podfit

# The commit whose exported Go API must keep working.
RELEASED := 24fda0e83858f7ec303e69fd52d4736a23fa048c

# The cluster that `make conformance` runs on: embedded or kind.
CLUSTER ?= embedded

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: build fixture-operator test test-kind conformance lint lint-go lint-systems lint-api lint-rego lint-workflows clean

build:
	$(GO_BUILD) -o bin/podfit ./cmd/podfit

# The operator that suites/operator.suite.yaml starts.
fixture-operator:
	$(GO_BUILD) -o bin/fixture-operator ./fixtures/operator/cmd/fixture-operator

test: fixture-operator
	$(GO_TEST) ./...

conformance: fixture-operator
	$(GO_TEST) ./policies
	PODFIT_CLUSTER=$(CLUSTER) $(GO_TEST) -count=1 -v ./suites

# Creating, resetting, keeping and interrupting kind clusters, one at a time. It needs a container engine.
test-kind:
	PODFIT_CLUSTER=kind $(GO_TEST) -count=1 -p=1 -v -run OnKind ./cmd/podfit ./harness/kind

lint: lint-go lint-systems lint-api lint-rego lint-workflows

lint-go: $(TOOLS)/golangci-lint
	$(TOOLS)/golangci-lint run ./...
	go vet ./...

lint-systems: $(TOOLS)/vet
	GOOS=darwin $(TOOLS)/vet ./...
	GOOS=windows $(TOOLS)/vet ./...

# apidiff exits 0 whatever it finds. harness/released_test.go covers the internal types that harness aliases.
lint-api: $(TOOLS)/apidiff bin/released-$(RELEASED).api
	$(TOOLS)/apidiff -m -incompatible bin/released-$(RELEASED).api $(MODULE)/harness >bin/api-breaks.txt
	@! grep . bin/api-breaks.txt

# apidiff knows an aliased type by its internal path, which no user can name, so that path is brought up to date first.
bin/released-$(RELEASED).api: $(TOOLS)/apidiff
	rm -rf bin/released
	git archive --prefix=released/ -o bin/released.tar $(RELEASED)
	tar -xf bin/released.tar -C bin
	cd bin/released && mkdir internal/model && mv internal/result internal/model/ && \
		gofmt -w -r '"$(MODULE)/internal/result" -> "$(MODULE)/internal/model/result"' harness internal
	cd bin/released && $(abspath $(TOOLS))/apidiff -m -w $(abspath $@) $(MODULE)/harness
	rm -rf bin/released bin/released.tar

lint-rego: $(TOOLS)/regal
	$(TOOLS)/regal lint policies
	$(GO_TEST) ./policies -run TestStrictCompile

lint-workflows: $(TOOLS)/actionlint
	$(TOOLS)/actionlint .github/workflows/*.yaml

$(TOOLS)/vet: tools/vet/main.go

# Each tool is pinned in a module of its own, so that none moves the dependencies of podfit or of another tool.
$(TOOLS)/%: tools/%/go.mod tools/%/go.sum
	go -C tools/$* build -ldflags='-s -w' -o ../../$(TOOLS)/ tool
	@touch $@

clean:
	rm -rf bin dist

-include make/*.mk
