# Release archives. Each foreign platform compiles Kubernetes afresh, so choose with PLATFORMS, as in PLATFORMS=host.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: dist check-install

dist:
	scripts/dist.sh $(PLATFORMS)

check-install:
	scripts/check-install.sh $(ROUTES)
