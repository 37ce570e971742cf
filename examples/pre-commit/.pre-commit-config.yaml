repos:
  - repo: https://git.example.com/tools/trainrender # where you keep trainrender
    rev: COMMIT # or let this fill it in: `pre-commit autoupdate --bleeding-edge`
    hooks:
      - id: trainrender-validate
        args: [jobs, --strict]
      - id: trainrender
        args: [jobs, --output-dir, rendered]
