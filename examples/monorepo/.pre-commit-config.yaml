repos:
  - repo: https://git.example.com/tools/trainrender
    rev: main
    hooks:
      - id: trainrender-build
