# Checks that the output folder is up to date, and reports what a merge request does to the jobs.
# Set the CI variable TRAINRENDER_URL to the git URL that trainrender is installed from.
trainrender:
  stage: test # name another if your pipeline has no such stage
  image: python:3.13
  variables:
    TRAINRENDER_VERSION: v0.2.0
    TRAINRENDER_PROJECT: "."
    TRAINRENDER_FAIL_ON: refused,restarted
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install --quiet "git+${TRAINRENDER_URL:?set this CI variable}@$TRAINRENDER_VERSION"
  script:
    - |
      status=0
      trainrender build --check --format=gitlab -- "$TRAINRENDER_PROJECT" > trainrender-findings.json || status=1
      cat trainrender-findings.json
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ -n "$base" ]; then
        trainrender diff --base="$base" --fail-on="$TRAINRENDER_FAIL_ON" --allow-reruns --format=markdown -- "$TRAINRENDER_PROJECT" > trainrender.md || status=1
        cat trainrender.md
      fi
      exit "$status"
  artifacts:
    when: always
    expose_as: What this does to the jobs
    paths: [trainrender.md]
    reports:
      codequality: trainrender-findings.json
