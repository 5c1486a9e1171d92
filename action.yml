name: podfit
description: Checks where the pods of a chart, a kustomization or a manifest will land, and annotates the pull request.
branding:
  icon: grid
  color: blue

inputs:
  command:
    description: check or test.
    default: check
  paths:
    description: What to check or test, one path to a line.
    default: .
  args:
    description: More flags, split at white space, such as --fail-on warning -o sarif=podfit.sarif.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  version:
    description: The release to download, such as v1.2.3. The default is the action's own ref. If that is no release, podfit is built from source.
    default: ""

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" download
    - if: steps.download.outputs.downloaded != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.download.outputs.go-version }}
        cache: false
    - if: steps.download.outputs.downloaded != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" build
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" run
