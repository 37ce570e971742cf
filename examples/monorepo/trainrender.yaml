# `trainrender build` in this folder renders both teams' jobs into rendered/, which is committed.
apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  extends: [platform/config.yaml]
  paths: [teams]
  outputDir: rendered
