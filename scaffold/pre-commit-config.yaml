# Run `pre-commit install` once. The hook uses the trainrender on your PATH.
repos:
  - repo: local
    hooks:
      - id: trainrender-build
        name: trainrender build
        entry: trainrender hook-build
        language: system
        pass_filenames: false
        always_run: true
