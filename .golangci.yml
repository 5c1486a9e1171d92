version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports run one way. A group of internal/ may import what its rule allows, and app may import every group.
    depguard:
      rules:
        internal:
          files: ['**/internal/**', '!$test']
          list-mode: lax
          deny:
            - pkg: github.com/podfit/podfit/cmd
              desc: cmd is built on internal
            - pkg: github.com/podfit/podfit/harness
              desc: harness is built on internal
        report:
          files: ['**/internal/report/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/report
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/internal/util
          deny: &podfit
            - pkg: github.com/podfit/podfit/
              desc: imports run one way, see docs/architecture.md
        lint:
          files: ['**/internal/lint/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/lint
            - github.com/podfit/podfit/internal/source
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/policies
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        placement:
          files: ['**/internal/placement/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/placement
            - github.com/podfit/podfit/internal/cluster
            - github.com/podfit/podfit/internal/scheduling
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        cluster:
          files: ['**/internal/cluster/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/cluster
            - github.com/podfit/podfit/internal/scheduling
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        scheduling:
          files: ['**/internal/scheduling/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/scheduling
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        source:
          files: ['**/internal/source/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/source
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        model:
          files: ['**/internal/model/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/model
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        util:
          files: ['**/internal/util/**', '!$test']
          list-mode: lax
          allow:
            - github.com/podfit/podfit/internal/util
          deny: *podfit
        cluster-has-no-provider:
          files: ['**/internal/cluster/*.go', '!$test']
          list-mode: lax
          deny:
            - pkg: github.com/podfit/podfit/internal/cluster/
              desc: a program that uses one provider must not link the other
        scheduling-has-no-api-client:
          files: ['**/internal/scheduling/**', '!$test']
          list-mode: lax
          allow: # the scheduler's plugins read from informers, which are filled by hand
            - k8s.io/client-go/informers
            - k8s.io/client-go/tools/cache
          deny:
            - pkg: k8s.io/client-go
              desc: &no-client scheduling works on a record, with no cluster
            - pkg: sigs.k8s.io/controller-runtime
              desc: *no-client
            - pkg: sigs.k8s.io/e2e-framework
              desc: *no-client
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A test's lines may have 160 columns, so that a table keeps a case to a line.
      - linters: [lll]
        path: _test\.go$
        text: line is (1[2-5]\d|160) characters

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/podfit/podfit

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
