name: Pact gate
description: Check that accepted reviews cover every file that a pull request changes
branding:
  icon: check-square
  color: green

inputs:
  base:
    description: The commit that the change is to land on. The default is the target of the pull request or merge queue
    default: ''
  rerun:
    description: Also repeat each record's red-first runs, which executes the change's code
    default: 'false'
  authors:
    description: Check pull requests by these logins, separated by commas. With no authors and no labels, all are checked
    default: ''
  labels:
    description: Check pull requests with one of these labels, separated by commas
    default: ''
  skip-authors:
    description: Never check pull requests by these logins, separated by commas
    default: ''

runs:
  using: composite
  steps:
    - name: Decide whether the gate applies
      id: limit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/applies.sh" | tee -a "$GITHUB_OUTPUT"
      env:
        AUTHORS: ${{ inputs.authors }}
        LABELS: ${{ inputs.labels }}
        SKIP_AUTHORS: ${{ inputs.skip-authors }}
        PULL_AUTHOR: ${{ github.event.pull_request.user.login }}
        PULL_LABELS: ${{ join(github.event.pull_request.labels.*.name, ',') }}

    - name: Hash Pact's sources
      id: sources
      if: steps.limit.outputs.applies == 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - name: Restore Pact
      id: cache
      if: steps.limit.outputs.applies == 'true'
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/pact
        key: pact-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.hash }}

    # From Pact's own folder, so that the change's toolchain file and cargo settings play no part.
    - name: Build Pact
      if: steps.limit.outputs.applies == 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && cargo install --locked --path . --bin pact --root "$RUNNER_TEMP/pact"

    - name: Run the gate
      if: steps.limit.outputs.applies == 'true'
      shell: bash
      run: '"$RUNNER_TEMP/pact/bin/pact" gate --base "$BASE" ${RERUN:+--rerun}'
      env:
        BASE: ${{ inputs.base || github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
        RERUN: ${{ inputs.rerun == 'true' && 'yes' || '' }}
