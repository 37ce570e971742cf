name: trainrender
description: Check that a project's output folder is up to date, and report what a pull request does to its jobs.
inputs:
  project:
    description: The folder that holds trainrender.yaml.
    default: "."
  base:
    description: The commit to compare with. If it is empty, as on a push, only the output folder is checked.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: The verdicts that fail the check, with commas between.
    default: refused,restarted
runs:
  using: composite
  steps:
    - name: Install trainrender
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/trainrender"
        "$RUNNER_TEMP/trainrender/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/../../constraints.txt" "$GITHUB_ACTION_PATH/../.."
        echo "$RUNNER_TEMP/trainrender/bin" >> "$GITHUB_PATH"
    - name: Check the jobs
      shell: bash
      # An expression in a script would be pasted in as code, so the inputs come through the environment.
      env:
        PROJECT: ${{ inputs.project }}
        BASE: ${{ inputs.base }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        status=0
        trainrender build --check --format=github -- "$PROJECT" || status=1
        # GitHub has merged the pull request into the branch as it is now, which may be ahead of the event's base.
        if [[ $BASE == "${PULL_REQUEST_BASE:-}" && ${GITHUB_REF:-} == refs/pull/*/merge && $(git rev-parse HEAD) == "${GITHUB_SHA:-}" ]]; then
          BASE=$(git cat-file commit HEAD | awk '$1 == "parent" && !seen++ {print $2}')
        fi
        if [ -n "$BASE" ]; then
          if ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" > /dev/null; then
            git fetch --no-tags --depth=1 --end-of-options origin "$BASE"
            BASE=$(git rev-parse FETCH_HEAD)
          fi
          if ! trainrender diff --base="$BASE" --fail-on="$FAIL_ON" --allow-reruns --format=markdown -- "$PROJECT" >> "$GITHUB_STEP_SUMMARY"; then
            echo "::error::The change fails trainrender diff. The reason is above, or in the summary of this run."
            status=1
          fi
        fi
        exit "$status"
