name: trainrender
description: Check that a project's output folder is up to date, and report what a pull request does to its jobs.
inputs:
  project:
    description: The folder that holds trainrender.yaml.
    default: "."
  base:
    description: The revision to compare with. Only a push may have none, and then only the output folder is checked.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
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
        fail() { echo "::error::$1"; exit 1; }
        commit_of() { git rev-parse --quiet --verify --end-of-options "$1^{commit}"; }
        if [[ ${GITHUB_EVENT_NAME:-} == pull_request_target ]]; then
          fail "Under pull_request_target, the checkout holds no change to judge. Use pull_request."
        fi

        # The checkout may lie below the workspace, and an annotation's path must start at the repository's top.
        folder=$PROJECT
        if top=$(git -C "$PROJECT" rev-parse --show-toplevel); then
          folder=$(git -C "$PROJECT" rev-parse --show-prefix)
          cd "$top" || exit
        fi
        trainrender build --check --format=github -- "${folder:-.}" || status=1

        # The push that creates a branch has only zeros as the commit before it.
        if [[ ${GITHUB_EVENT_NAME:-} == push && $BASE =~ ^0*$ ]]; then exit "$status"; fi
        [[ $BASE ]] || fail "This event has no base to compare with. Set the input base, to HEAD if there is no change to judge."
        if [[ $BASE == "${PULL_REQUEST_BASE:-}" ]]; then
          [[ $BASE != "$(commit_of HEAD)" ]] || fail "The checkout is the pull request's base, so it holds no change to judge."
          # GitHub has merged the pull request into the branch as it is now, which may be ahead of the event's base.
          if [[ ${GITHUB_REF:-} == refs/pull/*/merge && $(commit_of HEAD) == "${GITHUB_SHA:-}" ]]; then
            BASE=$(git cat-file commit HEAD | awk '$1 == "parent" && !seen++ {print $2}')
          fi
        fi

        # Fetch the commit that the base starts from, as in main~3, with its parents. If that is too little, fetch all.
        start=${BASE%%[~^]*}
        steps=${BASE#"$start"}
        base=$(commit_of "$BASE") || true
        for depth in --depth=2 --unshallow; do
          [[ $base ]] && break
          [[ $(git rev-parse --is-shallow-repository) == true ]] || depth= # a whole clone stays whole
          name=${start#refs/remotes/}
          git fetch --no-tags ${depth:+"$depth"} --end-of-options origin "$(commit_of "$start" || echo "${name#origin/}")" || break
          base=$(commit_of "FETCH_HEAD$steps") || true
        done
        if [[ ! $base && ${GITHUB_EVENT_NAME:-} == push ]]; then # a forced push may have dropped the commit before it
          echo "::warning::The base is neither in the checkout nor at its origin, so only the output folder was checked."
          exit "$status"
        fi
        [[ $base ]] || fail "The base is neither in the checkout nor at its origin."

        if ! trainrender diff --base="$base" --fail-on="$FAIL_ON" --allow-reruns --format=markdown -- "${folder:-.}" >> "$GITHUB_STEP_SUMMARY"; then
          echo "::error::The change fails trainrender diff. The reason is above, or in the summary of this run."
          status=1
        fi
        exit "$status"
