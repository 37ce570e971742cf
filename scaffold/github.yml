# Checks that the output folder is up to date, and reports what a pull request does to the jobs.
# Set the repository variable TRAINRENDER_URL to the git URL that trainrender is installed from.
name: trainrender
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      TRAINRENDER_URL: ${{ vars.TRAINRENDER_URL }}
      TRAINRENDER_VERSION: v0.2.0
      BASE: HEAD^1 # GitHub checks out the pull request merged into its branch, and this is that branch
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --quiet "git+${TRAINRENDER_URL:?set this repository variable}@$TRAINRENDER_VERSION"
      - name: Check the jobs
        run: |
          status=0
          trainrender build --check --format=github || status=1
          if ! trainrender diff --base="$BASE" --fail-on=refused,restarted --allow-reruns --format=markdown >> "$GITHUB_STEP_SUMMARY"; then
            echo "::error::The change fails trainrender diff. The reason is above, or in the summary of this run."
            status=1
          fi
          exit "$status"
