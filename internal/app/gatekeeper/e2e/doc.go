// Package e2e holds the export to the real gator, and the sync to the real Gatekeeper manager.
//
// `make gatekeeper` builds both and names their folder in PODFIT_GATEKEEPER_TOOLS. Without that variable the tests
// are skipped. With it, a missing tool fails them.
package e2e
