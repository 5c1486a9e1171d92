# gator verify, gator sync test, parity between the two engines, and a sync to the real manager.
.PHONY: gatekeeper

gatekeeper: $(TOOLS)/gatekeeper $(TOOLS)/gator $(TOOLS)/gatekeeper.yaml
	PODFIT_GATEKEEPER_TOOLS=$(abspath $(TOOLS)) $(GO_TEST) -count=1 -v ./internal/app/gatekeeper/e2e

# One module pins both programs.
$(TOOLS)/gator: $(TOOLS)/gatekeeper
	go -C tools/gatekeeper build -ldflags='-s -w' -o ../../$@ github.com/open-policy-agent/gatekeeper/v3/cmd/gator
	@touch $@

# The CRDs and the webhook, from the same release.
$(TOOLS)/gatekeeper.yaml: $(TOOLS)/gatekeeper
	cat "$$(go -C tools/gatekeeper list -m -f '{{.Dir}}' github.com/open-policy-agent/gatekeeper/v3)/deploy/gatekeeper.yaml" >$@
