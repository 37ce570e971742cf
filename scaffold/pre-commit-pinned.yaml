# Run `pre-commit install` once. Keep this revision the same as the one that CI installs.
repos:
  - repo: URL
    rev: REVISION
    hooks:
      - id: trainrender-build
