# Checks that the output folder is up to date, and reports what a merge request does to the jobs.
workflow:
  # Only a merge request's own pipeline blocks its merge. With these rules, every job that has none joins that one.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_REF_PROTECTED != "true"
      when: never # or the jobs would run twice
    - when: always
variables:
  # trainrender is installed from the git URL in TRAINRENDER_URL, at the commit in TRAINRENDER_VERSION.
  TRAINRENDER_VERSION: ""
trainrender:
  stage: test # name another if your pipeline has no such stage
  image: python:3.13
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install --quiet "git+${TRAINRENDER_URL:?set it to the git URL of trainrender}${TRAINRENDER_VERSION:+@$TRAINRENDER_VERSION}"
  script:
    - |
      status=0
      project=${TRAINRENDER_PROJECT:-.}
      fail_on=${TRAINRENDER_FAIL_ON:-refused,restarted}
      trainrender build --check --format=gitlab -- "$project" > trainrender-findings.json || status=1
      cat trainrender-findings.json
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ -n "$base" ]; then
        trainrender diff --base="$base" --fail-on="$fail_on" --allow-reruns --format=markdown -- "$project" > trainrender.md || status=1
        cat trainrender.md
      elif [ "${CI_PIPELINE_SOURCE:-}" != push ] && [ "${CI_COMMIT_BRANCH:-no branch}" != "${CI_DEFAULT_BRANCH:-}" ]; then
        echo "This pipeline has no base to compare with. Run the job for merge requests and the default branch."
        status=1
      fi
      exit "$status"
  artifacts:
    when: always
    expose_as: What this does to the jobs
    paths: [trainrender.md]
    reports:
      codequality: trainrender-findings.json
