apiVersion: v1
name: podfit
type: cli/v1
version: 0.0.0-dev
runtime: subprocess
config:
  usage: podfit
  shortHelp: check where a chart's pods will land
  longHelp: Runs podfit. Start with `helm podfit check CHART`, or see `helm podfit help`.
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/bin/podfit
    - os: windows
      command: ${HELM_PLUGIN_DIR}/bin/podfit.exe
  platformHooks:
    # Installing from source builds podfit. A release archive holds the binary, and this file without its hooks.
    install: &build
      - command: sh
        args: [-c, 'CGO_ENABLED=0 go -C "$HELM_PLUGIN_DIR" build -ldflags="-s -w" -o bin/ ./cmd/podfit']
      - os: windows
        command: powershell
        args: [-NoProfile, -Command, '$env:CGO_ENABLED=0; go -C $env:HELM_PLUGIN_DIR build -o bin/ ./cmd/podfit']
    update: *build
