repos:
  - repo: https://git.example.com/tools/trainrender # where you keep trainrender
    rev: v0.2.0 # pin a commit: `pre-commit autoupdate --bleeding-edge`
    hooks:
      - id: trainrender-validate
        args: [jobs, --strict]
      - id: trainrender
        args: [jobs, --output-dir, rendered]
