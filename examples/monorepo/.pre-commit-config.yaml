repos:
  - repo: https://git.example.com/tools/trainrender
    rev: COMMIT
    hooks:
      - id: trainrender-build
