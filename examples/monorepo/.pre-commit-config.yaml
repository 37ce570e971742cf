repos:
  - repo: https://git.example.com/tools/trainrender
    rev: v0.2.0
    hooks:
      - id: trainrender-build
