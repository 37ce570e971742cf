# Checks that the output folder is up to date, and reports what a pull request does to the jobs.
name: trainrender
on: [pull_request, merge_group]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      TRAINRENDER_VERSION: ""
      BASE: HEAD^1 # GitHub checks out the pull request merged into its branch, and this is that branch
      QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --quiet "git+${TRAINRENDER_URL:?set it to the git URL of trainrender}${TRAINRENDER_VERSION:+@$TRAINRENDER_VERSION}"
      - name: Check the jobs
        run: |
          status=0
          project=${TRAINRENDER_PROJECT:-.}
          trainrender build --check --format=github -- "$project" || status=1
          case ${GITHUB_EVENT_NAME:-pull_request} in
            pull_request) ;;
            merge_group) BASE=${QUEUE_BASE:?}; git fetch --no-tags --depth=1 origin "$BASE" ;;
            push) exit "$status" ;;
            *) echo "::error::Under $GITHUB_EVENT_NAME, the checkout holds no change to judge. Use pull_request."; exit 1 ;;
          esac
          if ! trainrender diff --base="$BASE" --fail-on=refused,restarted --allow-reruns --format=markdown -- "$project" >> "$GITHUB_STEP_SUMMARY"; then
            echo "::error::The change fails trainrender diff. The reason is above, or in the summary of this run."
            status=1
          fi
          exit "$status"
