# `make bench` measures podfit and each peer in turn. BENCH takes flags, such as BENCH='-only start -rounds 9'.
# A peer that is not on the PATH is reported as not measured; `make bench-peers` fetches all but Docker.
.PHONY: bench bench-peers

PEERS := bin/peers

# The released commit is built by the same toolchain, so that it shares the build cache.
bench: build
	$(GO_BUILD) -o bin/bench ./bench
	GOTOOLCHAIN=$$(go env GOVERSION) \
		PATH="$(abspath $(PEERS))/bin:$(abspath $(TOOLS)):$$PATH" bin/bench -released $(RELEASED) $(BENCH)

bench-peers: $(TOOLS)/gator $(TOOLS)/gatekeeper.yaml
	micromamba create -q -y -p $(abspath $(PEERS)) -c conda-forge conftest kubernetes-helm kustomize etcd kubernetes-server
