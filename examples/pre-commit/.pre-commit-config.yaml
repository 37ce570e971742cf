repos:
  - repo: https://git.example.com/tools/trainrender # where you keep trainrender
    rev: main # pin a commit: `pre-commit autoupdate --bleeding-edge`
    hooks:
      - id: trainrender-validate
        args: [jobs, --strict]
      - id: trainrender
        args: [jobs, --output-dir, rendered]
