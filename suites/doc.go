// Package suites holds the shipped conformance suites. Its tests run them as e2e-framework features, on the cluster
// that PODFIT_CLUSTER names: embedded, which is the default, or kind.
package suites
